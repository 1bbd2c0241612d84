/* An SVDF layer is two kernels, each of one row. The first drops the oldest value from each filter's history
 * and appends a new one, in place if need be. The second weighs the histories and sums them. */
#pragma once

#include "common/fixed_point.h"
#include "common/shift.h"

typedef struct {
  int32_t batch, inputs, filters, memory, rank;
  int32_t value_bytes; /* of a history */
} snug_svdf;

/* Moves all histories up by one value, and returns where the first filter's newest goes. */
static inline uint8_t *snug_svdf_shift(const snug_svdf *s, const snug_call *call) {
  snug_move_down(call->output, snug_row(call, 1, 0) + s->value_bytes,
                 (s->batch * s->filters * s->memory - 1) * s->value_bytes);
  return (uint8_t *)call->output + (s->memory - 1) * s->value_bytes;
}
