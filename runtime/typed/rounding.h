/* From float to the nearest whole number in [min, max], which lies within 2^22 of zero. NaN gives 0. */
#pragma once

#include "common/call.h"

static inline float snug_bounded(float x, float min, float max) {
  x = x == x ? x : 0.0f; /* NOLINT(misc-redundant-expression) */
  x = x < min ? min : x;
  return x > max ? max : x;
}

static inline int32_t snug_round_away(float x, float min, float max) {
  x = snug_bounded(x, min, max);
  const int32_t whole = (int32_t)x;
  return whole + (int32_t)(2.0f * (x - (float)whole));
}

/* The last bit of a float near 3 * 2^22 is worth 1, so adding that rounds. */
static inline int32_t snug_round_even(float x, float min, float max) {
  const float sum = snug_bounded(x, min, max) + 0x3p22f;
  int32_t bits;
  memcpy(&bits, &sum, sizeof bits);
  return bits - 0x4b400000;
}
