/* Any other convolution with few input channels: a large or dilated window, or one along a signal. */
#pragma once

#include "dsp/gather.h"
#include "dsp/walk.h"

enum { SNUG_DSP_PATCH_BLOCK_CHANNELS = 16 };

typedef struct {
  snug_dsp_product product; /* a chunk is a whole number of patches */
  snug_window window;
  int32_t input_channels, zero_point;
  int32_t patch_rows, patch_words; /* the last patch may have fewer */
  int32_t spans_rows;              /* the window covers whole rows that follow each other */
} snug_dsp_patch_conv_params;

void snug_dsp_patch_conv(const snug_dsp_patch_conv_params *params, const snug_call *call);
