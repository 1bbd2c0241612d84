#pragma once

#include "helium/routine.h"

enum { SNUG_MOST_HISTORY_TAPS = 64 };

/* One pixel of a depthwise convolution. Its older taps lie in a state, and the others in a second input. */
typedef struct {
  snug_routine *routine;
  struct {
    int32_t count, start_bytes, step_bytes;
  } parts[2];
} snug_helium_history_filter_params;

void snug_helium_history_filter(const snug_helium_history_filter_params *p, const snug_call *call);
