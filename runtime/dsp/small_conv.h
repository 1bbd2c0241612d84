/* A convolution with a small window, as in the first layer of most image models. */
#pragma once

#include "common/window.h"
#include "dsp/gather.h"
#include "dsp/product.h"

enum { SNUG_DSP_MOST_SMALL_ROWS = 16, SNUG_DSP_MOST_SMALL_BYTES = 48 };

/* Fills the panel from the windows that start at these offsets of the rows. */
typedef void snug_dsp_window(uint32_t *panel, const int8_t *const *rows, int32_t offset_a, int32_t offset_b);

typedef struct {
  snug_dsp_product product;
  snug_window window; /* not dilated along x */
  snug_dsp_window *widen;
  int32_t input_channels, zero_point;
} snug_dsp_small_conv_params;

void snug_dsp_small_conv(const snug_dsp_small_conv_params *params, const snug_call *call);
