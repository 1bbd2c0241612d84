#pragma once

#include "common/reciprocal.h"

/* a / b, rescaled: `a` is shifted as far left as it goes, and multiplied by the reciprocal of `b`. */
static inline int32_t snug_quotient(int32_t a, int32_t b, snug_multiplier multiplier) {
  if (a == 0) return 0;
  if (b == 0) return a > 0 ? INT32_MAX : INT32_MIN;
  if (b < 0) a = -a, b = -b;
  const int32_t a_shift = snug_leading_zeros((uint32_t)(a < 0 ? ~a : a) * 2 + 1);
  const int32_t b_zeros = snug_leading_zeros((uint32_t)b);
  const int32_t reciprocal = snug_reciprocal((uint32_t)b << b_zeros & INT32_MAX);
  const int32_t quotient = snug_high_product((int32_t)((uint32_t)a << a_shift), reciprocal);
  const int32_t shift = 31 - b_zeros + a_shift - multiplier.exponent;
  return shift > 31 ? 0 : snug_round_shift(snug_high_product(quotient, multiplier.fraction), shift);
}
