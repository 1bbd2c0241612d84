/* What tensors of integers share, whatever their width. */
#pragma once

#include "common/fixed_point.h"
#include "linear/pooling.h"
#include "linear/tuning.h"
#include "portable/average.h"

typedef struct {
  int32_t min, max;
} snug_integer_range;

static inline int32_t snug_within(int32_t x, snug_integer_range range) {
  return x < range.min ? range.min : x > range.max ? range.max : x;
}

static inline int32_t snug_integer_pooled(snug_pooling kind, int32_t total, int32_t count) {
  return kind == SNUG_POOL_MAX ? total : snug_average(total, count);
}

/* Ties go away from zero. */
static inline int32_t snug_integer_blend(const int32_t corners[4], int32_t y, int32_t x) {
  const int64_t sum = (int64_t)(corners[0] * (1024 - x) + corners[1] * x) * (1024 - y) +
                      (int64_t)(corners[2] * (1024 - x) + corners[3] * x) * y;
  return (int32_t)((sum + (sum < 0 ? -(1 << 19) : 1 << 19)) / (1 << 20));
}
