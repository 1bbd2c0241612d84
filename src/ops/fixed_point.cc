#include "ops/fixed_point.h"

#include <cmath>
#include <limits>

namespace snugc {

Multiplier to_multiplier(double real) {
  int exponent = 0;
  int64_t fraction = std::llround(std::ldexp(std::frexp(real, &exponent), 31));
  if (fraction == int64_t{1} << 31) {
    fraction /= 2;
    ++exponent;
  }
  if (fraction == 0 || exponent < -31) return {};
  if (exponent > 30) return {std::numeric_limits<int32_t>::max(), 30};
  return {static_cast<int32_t>(fraction), exponent};
}

int32_t rescale(int32_t value, Multiplier multiplier) {
  if (multiplier.exponent > 0)
    value = static_cast<int32_t>(static_cast<uint32_t>(value) << multiplier.exponent);
  const int64_t product = (int64_t{value} * multiplier.fraction + (1 << 30)) >> 31;
  if (multiplier.exponent >= 0) return static_cast<int32_t>(product);
  const int shift = -multiplier.exponent;
  const int64_t magnitude = (std::abs(product) + (int64_t{1} << (shift - 1))) >> shift;
  return static_cast<int32_t>(product < 0 ? -magnitude : magnitude);
}

}  // namespace snugc
