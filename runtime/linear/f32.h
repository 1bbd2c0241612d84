/* Tensors of floats. Like each type of value, it is computed with as a `number`. */
#pragma once

#include <math.h>

#include "linear/pooling.h"
#include "linear/tuning.h"

typedef float snug_f32_value, snug_f32_number;

typedef struct {
  float min, max;
} snug_f32_range;

#define SNUG_F32_LOWEST (-INFINITY)

static inline float snug_f32_get(const float *at) { return *at; }

/* NaN stays NaN. */
static inline void snug_f32_put(float *at, float x, snug_f32_range range) {
  x = range.min > x ? range.min : x;
  *at = range.max < x ? range.max : x;
}

static inline float snug_f32_pooled(snug_pooling kind, float total, int32_t count) {
  if (kind == SNUG_POOL_MAX) return total;
  return kind == SNUG_POOL_L2 ? sqrtf(total / (float)count) : total / (float)count;
}

static inline float snug_f32_blend(const float corners[4], float down, float across) {
  const float upper = corners[0] * (1 - across) + corners[1] * across;
  const float lower = corners[2] * (1 - across) + corners[3] * across;
  return upper * (1 - down) + lower * down;
}
