// Constants of types that the graph lacks, as recipes for one that it has.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "base/integers.h"
#include "base/text.h"
#include "graph/constant.h"

namespace snugc {

// Each value of `source` as convert() gives it, made when it is read.
template <typename From, typename To>
Constant converted(std::string_view verb, const Constant& source, To (*convert)(From)) {
  constexpr int64_t size = sizeof(To);
  return {
      fmt::format("{}({})", verb, source.description()), source.size_bytes() / int64_t{sizeof(From)} * size,
      [source, convert](int64_t offset, std::span<uint8_t> out) {
        const int64_t first = offset / size, count = ceil_div(offset + std::ssize(out), size) - first;
        std::vector<To> values(count);
        std::ranges::transform(source.elements<From>(first, count), values.begin(), convert);
        std::memcpy(out.data(), reinterpret_cast<const uint8_t*>(values.data()) + offset % size, out.size());
      }};
}

Constant float16_as_float32(const Constant& halves);

// Two to a byte, the low four bits first. `count` may leave the last four out.
Constant four_bits_as_bytes(const Constant& source, int64_t count, bool is_signed);

}  // namespace snugc
