/* Tensors of int16. A row of them may start at an odd address. */
#pragma once

#include "linear/integers.h"

typedef struct {
  uint8_t bytes[2];
} snug_s16_value;
typedef int32_t snug_s16_number;
typedef snug_integer_range snug_s16_range;

/* For sums of products by int8 weights. The range is that of a result before its zero point is added. */
typedef struct {
  int32_t in_zero_point, out_zero_point;
  snug_s16_range range;
} snug_s16_rule;

#define SNUG_S16_LOWEST INT16_MIN
#define snug_s16_pooled snug_integer_pooled
#define snug_s16_blend snug_integer_blend

static inline int32_t snug_s16_get(const snug_s16_value *at) {
  int16_t x;
  memcpy(&x, at, sizeof x);
  return x;
}

static inline void snug_s16_put(snug_s16_value *at, int32_t x, snug_s16_range range) {
  const int16_t stored = (int16_t)snug_within(x, range);
  memcpy(at, &stored, sizeof stored);
}

static inline void snug_s16_finish(snug_s16_value *at, int32_t x, snug_s16_rule rule) {
  const int16_t stored = (int16_t)(snug_within(x, rule.range) + rule.out_zero_point);
  memcpy(at, &stored, sizeof stored);
}
