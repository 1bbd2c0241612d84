#pragma once

#include "common/window.h"
#include "portable/channel.h"

/* Input index i adds to outputs i * stride - pad + tap. Each output gathers the inputs that reach it.
 * Weights: the channel records, then int8 [out, y, x, in]. */
typedef struct {
  snug_window window;
  int32_t in_channels, out_channels;
  int32_t in_zero_point;
  snug_limits limits;
} snug_transposed_conv_params;

void snug_transposed_conv(const snug_transposed_conv_params *p, const snug_call *call);
