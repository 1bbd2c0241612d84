#include "import/widen.h"

#include <cmath>

namespace snugc {
namespace {

float from_float16(uint16_t bits) {
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  const float special = fraction == 0 ? INFINITY : NAN;
  const float finite = std::ldexp(exponent == 0 ? 2.0F * fraction : 1024.0F + fraction, exponent - 25);
  return std::copysign(exponent == 31 ? special : finite, bits >> 15 ? -1.0F : 1.0F);
}

}  // namespace

Constant float16_as_float32(const Constant& halves) { return converted("widen", halves, from_float16); }

Constant four_bits_as_bytes(const Constant& source, int64_t count, bool is_signed) {
  return {fmt::format("widen({})", source.description()), count,
          [source, is_signed](int64_t offset, std::span<uint8_t> out) {
            const int64_t first = offset / 2;
            const auto bytes = source.elements<uint8_t>(first, ceil_div(offset + std::ssize(out), 2) - first);
            for (uint8_t& value : out) {
              value = bytes[offset / 2 - first] >> offset % 2 * 4 & 15;
              if (is_signed && value >= 8) value -= 16;
              ++offset;
            }
          }};
}

}  // namespace snugc
