/* An SVDF layer is two kernels, each of one row. The first drops the oldest value from each filter's history
 * and appends a new one, in place if need be. The second weighs the histories and sums them. */
#pragma once

#include "common/fixed_point.h"

typedef struct {
  int32_t batch, inputs, filters, memory, rank;
  int32_t value_bytes; /* of a history */
} snug_svdf;

/* Moves all histories up by one value, and returns where the first filter's newest goes. Unlike a small C
 * library's memmove, it moves whole words although the two ends are not aligned alike. */
static inline uint8_t *snug_svdf_shift(const snug_svdf *s, const snug_call *call) {
  const uint8_t *from = (const uint8_t *)snug_row(call, 1, 0) + s->value_bytes;
  uint8_t *to = call->output;
  int32_t bytes = (s->batch * s->filters * s->memory - 1) * s->value_bytes;
  for (; bytes >= 8; bytes -= 8, from += 8, to += 8) {
    uint32_t first, second;
    memcpy(&first, from, 4);
    memcpy(&second, from + 4, 4);
    memcpy(to, &first, 4);
    memcpy(to + 4, &second, 4);
  }
  memmove(to, from, (size_t)bytes);
  return (uint8_t *)call->output + (s->memory - 1) * s->value_bytes;
}
