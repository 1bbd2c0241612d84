#include "import/tflite/widen.h"

#include <cmath>
#include <cstring>
#include <limits>

#include "base/integers.h"

namespace snugc::tflite {
namespace {

float from_float16(uint16_t bits) {
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  float magnitude =
      std::ldexp(static_cast<float>(exponent == 0 ? fraction : 1024 + fraction), std::max(exponent, 1) - 25);
  if (exponent == 31)
    magnitude =
        fraction == 0 ? std::numeric_limits<float>::infinity() : std::numeric_limits<float>::quiet_NaN();
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

}  // namespace

Constant float16_as_float32(const Constant& halves) {
  return {"widen(" + halves.description() + ")", 2 * halves.size_bytes(),
          [halves](int64_t offset, std::span<uint8_t> out) {
            const int64_t first = offset / 4, end = ceil_div(offset + std::ssize(out), 4);
            std::vector<float> values(end - first);
            std::ranges::transform(halves.elements<uint16_t>(first, end - first), values.begin(),
                                   from_float16);
            std::memcpy(out.data(), reinterpret_cast<const uint8_t*>(values.data()) + offset % 4, out.size());
          }};
}

Constant int4_as_int8(const Constant& packed, int64_t count) {
  return {"widen(" + packed.description() + ")", count, [packed](int64_t offset, std::span<uint8_t> out) {
            const int64_t first = offset / 2;
            const std::vector<uint8_t> pairs =
                packed.elements<uint8_t>(first, ceil_div(offset + std::ssize(out), 2) - first);
            for (uint8_t& value : out) {
              const int half = pairs[offset / 2 - first] >> (offset % 2 * 4) & 15;
              value = static_cast<uint8_t>(half < 8 ? half : half - 16);
              ++offset;
            }
          }};
}

}  // namespace snugc::tflite
