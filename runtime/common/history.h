/* One pixel of a depthwise convolution, whose older taps lie in a state, and the others in a second input. */
#pragma once

#include "common/call.h"

enum { SNUG_MOST_HISTORY_TAPS = 64 };

typedef struct {
  int32_t count, start_bytes, step_bytes;
} snug_history_part;

static inline void snug_list_history(const snug_history_part parts[2], const snug_call *call,
                                     const int8_t **taps) {
  for (int input = 0; input < 2; input++) {
    const int8_t *first = snug_row(call, input, 0) + parts[input].start_bytes;
    const int32_t count = parts[input].count, step_bytes = parts[input].step_bytes;
    for (int32_t tap = 0; tap < count; tap++) *taps++ = first + tap * step_bytes;
  }
}
