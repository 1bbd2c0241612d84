/* A convolution whose whole window is one patch, as in the first layer of most image models. */
#pragma once

#include "common/window.h"
#include "dsp/gather.h"
#include "dsp/product.h"

enum { SNUG_DSP_MOST_SMALL_ROWS = 16 };

typedef struct {
  snug_dsp_product product;
  snug_window window; /* not dilated along x */
  int32_t input_channels, zero_point;
} snug_dsp_small_conv_params;

void snug_dsp_small_conv(const snug_dsp_small_conv_params *params, const snug_call *call);
