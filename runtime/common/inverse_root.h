#pragma once

#include "common/fixed_point.h"

/* 2^shift / sqrt(x): five Newton steps in Q3.28, after powers of four have brought x into [2^27, 2^29). */
static inline snug_multiplier snug_inverse_root(int32_t x, int32_t shift) {
  if (x <= 1) return (snug_multiplier){INT32_MAX, shift};
  int32_t exponent = -11;
  for (; x >= 1 << 29; x /= 4) exponent--;
  for (; x < 1 << 27; x *= 4) exponent++;
  const int32_t half = snug_round_shift(x / 2, 1);
  int32_t estimate = 1 << 28;
  for (int i = 0; i < 5; i++) {
    const int32_t cube = snug_high_product(snug_high_product(estimate, estimate), estimate);
    const int32_t scaled_cube = cube >= 1 << 25 ? INT32_MAX : 64 * cube;
    estimate = 8 * (snug_high_product(3 << 27, estimate) - snug_high_product(half, scaled_cube));
  }
  estimate = snug_high_product(estimate, 1518500250);
  return exponent > 0 ? (snug_multiplier){estimate << exponent, shift}
                      : (snug_multiplier){estimate, exponent + shift};
}

/* Anything that is not positive gives the largest value. */
static inline int32_t snug_inverse_root_int16(int32_t x, snug_multiplier to_output) {
  if (x <= 0) return INT16_MAX;
  const int32_t root = snug_rescale(snug_rescale(1, snug_inverse_root(x, 20)), to_output);
  return root < INT16_MAX ? root : INT16_MAX;
}
