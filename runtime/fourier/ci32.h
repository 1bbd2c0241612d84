/* Complex numbers in Q0.31. Each pass of a transform first divides them by its radix. */
#pragma once

#include "common/call.h"

typedef int32_t snug_ci32_part;
typedef int64_t snug_ci32_wide;

static inline int32_t snug_ci32_round(int64_t products) { return (int32_t)((products + (1 << 30)) >> 31); }
static inline int32_t snug_ci32_half(int64_t x) { return (int32_t)(x >> 1); }

static inline int32_t snug_ci32_before_pass(int64_t x, int32_t radix) {
  return snug_ci32_round(x * (INT32_MAX / radix));
}
static inline int32_t snug_ci32_after_inverse(int32_t x, int32_t length) { return (void)length, x; }
