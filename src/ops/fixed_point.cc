#include "ops/fixed_point.h"

#include <cmath>
#include <limits>

namespace snugc {

Multiplier to_multiplier(double real) {
  constexpr Multiplier largest{std::numeric_limits<int32_t>::max(), 30};
  if (std::isinf(real)) return largest;
  int exponent = 0;
  int64_t fraction = std::llround(std::ldexp(std::frexp(real, &exponent), 31));
  if (fraction == int64_t{1} << 31) {
    fraction /= 2;
    ++exponent;
  }
  if (fraction == 0 || exponent < -31) return {};
  if (exponent > 30) return largest;
  return {static_cast<int32_t>(fraction), exponent};
}

Multiplier rounding_once(Multiplier multiplier) {
  constexpr int longest_shift = 11;
  if (multiplier.exponent >= 0 || multiplier.exponent < -longest_shift) return multiplier;
  return {round_shift(multiplier.fraction, -multiplier.exponent), 0};
}

int32_t high_product(int32_t a, int32_t b) {
  return static_cast<int32_t>((int64_t{a} * b + (1 << 30)) >> 31);
}

int32_t round_shift(int32_t value, int shift) {
  if (shift == 0) return value;
  const int64_t magnitude = (std::abs(int64_t{value}) + (int64_t{1} << (shift - 1))) >> shift;
  return static_cast<int32_t>(value < 0 ? -magnitude : magnitude);
}

int32_t rescale(int32_t value, Multiplier multiplier) {
  if (multiplier.exponent > 0) return high_product(value << multiplier.exponent, multiplier.fraction);
  return round_shift(high_product(value, multiplier.fraction), -multiplier.exponent);
}

}  // namespace snugc
