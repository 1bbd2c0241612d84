#pragma once

#include "common/reciprocal.h"

/* Weights: the Q0.31 exponential for each distance below an int8 vector's maximum, up to `count` of them.
 * Any other is 0. */
static inline int32_t snug_exponential(const snug_call *call, int32_t count, int32_t distance) {
  return distance < count ? snug_load_s32(call->weights + 4 * distance) : 0;
}

static inline int32_t snug_largest_byte(const int8_t *in, int32_t depth) {
  int32_t maximum = INT8_MIN;
  for (int32_t i = 0; i < depth; i++) maximum = in[i] > maximum ? in[i] : maximum;
  return maximum;
}

/* In Q12.19, and at least 1.0. */
static inline uint32_t snug_exponential_sum(const snug_call *call, int32_t count, const int8_t *in,
                                            int32_t depth, int32_t maximum) {
  uint32_t sum = 0;
  for (int32_t i = 0; i < depth; i++) {
    sum += (uint32_t)snug_round_shift(snug_exponential(call, count, maximum - in[i]), 12);
    if (sum > INT32_MAX) sum = INT32_MAX;
  }
  return sum;
}
