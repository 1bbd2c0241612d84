#pragma once

#include "common/window.h"
#include "portable/channel.h"

/* Weights: the channel records, then int8 [y, x, out]. */
typedef struct {
  snug_window window;
  int32_t in_channels, out_channels;
  int32_t in_zero_point;
  snug_limits limits;
} snug_depthwise_params;

void snug_depthwise(const snug_depthwise_params *p, const snug_call *call);
