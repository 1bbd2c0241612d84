#pragma once

#include "common/window.h"
#include "linear/f32x4.h"

/* One output channel for each input channel. Weights: a record for each, then [y, x, channel], then room
 * for the loads of spare lanes. */
typedef struct {
  snug_window window;
  int32_t channels;
  snug_f32x4_rule rule;
} snug_f32x4_depthwise_params;

void snug_f32x4_depthwise(const snug_f32x4_depthwise_params *p, const snug_call *call);
