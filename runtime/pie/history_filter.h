#pragma once

#include "common/patches.h"

enum { SNUG_PIE_MOST_HISTORY_TAPS = 64 };

/* One pixel of a depthwise convolution. Its older taps lie in a state, and the others in a second input. */
typedef struct {
  snug_patch_loop *loop;
  int32_t channels;
  snug_limits limits;
  struct {
    int32_t count, start_bytes, step_bytes;
  } parts[2];
} snug_pie_history_filter_params;

void snug_pie_history_filter(const snug_pie_history_filter_params *p, const snug_call *call);
