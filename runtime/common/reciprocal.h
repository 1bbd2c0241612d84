#pragma once

#include "common/fixed_point.h"

/* Of a value that is not 0. */
static inline int32_t snug_leading_zeros(uint32_t value) {
#if defined(__ARM_FEATURE_CLZ) && defined(__GNUC__)
  return __builtin_clz(value);
#else
  int32_t count = 0;
  for (; value < 0x80000000u; value <<= 1) count++;
  return count;
#endif
}

/* 1 / (1 + x) in Q0.31, for x in [0, 1): three Newton steps in Q2.29, from 48/17 - 32/17 d. */
static inline int32_t snug_reciprocal(uint32_t x) {
  const int32_t half_denominator = (int32_t)((x + 0x80000000u) >> 1);
  int32_t estimate = 1515870810 + snug_high_product(half_denominator, -1010580540);
  for (int i = 0; i < 3; i++) {
    estimate += 4 * snug_high_product(estimate, (1 << 29) - snug_high_product(half_denominator, estimate));
  }
  return estimate >= 1 << 30 ? INT32_MAX : 2 * estimate;
}
