#pragma once

#include "common/window.h"
#include "portable/channel.h"

/* Weights: the channel records, then int8 [out, y, x, in / groups]. */
typedef struct {
  snug_window window;
  int32_t in_channels, out_channels, groups;
  int32_t in_zero_point;
  snug_limits limits;
} snug_conv_params;

void snug_conv(const snug_conv_params *p, const snug_call *call);
