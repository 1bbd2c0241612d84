/* A convolution with any window, and four or more input channels to a group. Each tap is widened
 * straight from its row, or from a pixel of zero points that follows the weights. */
#pragma once

#include "dsp/walk.h"

typedef struct {
  snug_dsp_product product;
  snug_window window;
  int32_t groups, input_channels, group_channels;
  int32_t tap_words, overlap;
  int32_t joins_taps; /* away from the sides, a row of the window is one run of whole words */
  int32_t padding_offset;
} snug_dsp_conv_params;

void snug_dsp_conv(const snug_dsp_conv_params *params, const snug_call *call);
