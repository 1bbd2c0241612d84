// Integer arithmetic with the rounding of TensorFlow Lite Micro's reference kernels.
#pragma once

#include <cstdint>

namespace snugc {

// real = fraction * 2^(exponent - 31), with fraction in [2^30, 2^31) or 0, and exponent in [-31, 30].
// That of a mean, and one that rounds once, may have a smaller fraction.
struct Multiplier {
  int32_t fraction = 0;
  int exponent = 0;

  bool operator==(const Multiplier&) const = default;
};

// A multiplier of 64-bit sums has a smaller exponent than this.
constexpr int most_wide_exponent = 14;

// `real` is not negative. One that is too large gives the largest multiplier.
Multiplier to_multiplier(double real);

// Moves the shift into the fraction, so that rescale() rounds once. A long shift stays: the bits lost from
// the fraction would cost more than its second rounding does.
Multiplier rounding_once(Multiplier multiplier);

// a * b / 2^31, with ties upward.
int32_t high_product(int32_t a, int32_t b);

// value / 2^shift, with ties away from zero. `shift` is in [0, 62].
int32_t round_shift(int32_t value, int shift);

// Shifts left by a positive exponent, wrapping; multiplies by the fraction with ties upward; then
// divides for a negative exponent with ties away from zero.
int32_t rescale(int32_t value, Multiplier multiplier);

// Both limits are included.
struct Clamp {
  int32_t min = -128;
  int32_t max = 127;

  bool operator==(const Clamp&) const = default;
};

}  // namespace snugc
