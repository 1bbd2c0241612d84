/* Complex numbers in Q0.15. Each pass of a transform first divides them by its radix. */
#pragma once

#include "common/call.h"

typedef int16_t snug_ci16_part;
typedef int32_t snug_ci16_wide;

static inline int16_t snug_ci16_round(int32_t products) { return (int16_t)((products + (1 << 14)) >> 15); }
static inline int16_t snug_ci16_half(int32_t x) { return (int16_t)(x >> 1); }

static inline int16_t snug_ci16_before_pass(int32_t x, int32_t radix) {
  return snug_ci16_round(x * (INT16_MAX / radix));
}
static inline int16_t snug_ci16_after_inverse(int16_t x, int32_t length) { return (void)length, x; }
