// Elements whose type is known only at run time.
#pragma once

#include <cmath>
#include <limits>

#include "base/error.h"
#include "graph/graph.h"

namespace snugc {

// Calls `use` with a zero of the C++ type that stores such an element.
template <typename Use>
auto with_stored_type(DType type, Use use) {
  switch (type) {
    case DType::int8: return use(int8_t{});
    case DType::boolean:
    case DType::uint8: return use(uint8_t{});
    case DType::int16: return use(int16_t{});
    case DType::int32: return use(int32_t{});
    case DType::int64: return use(int64_t{});
    case DType::uint32: return use(uint32_t{});
    case DType::uint64: return use(uint64_t{});
    case DType::float32: return use(float{});
  }
  fail_invariant("an element has a known type");
}

// An integer saturates, and NaN gives its least value.
template <typename T>
T nearest_stored(double number) {
  using Limits = std::numeric_limits<T>;
  if (!Limits::is_integer) return static_cast<T>(number);
  if (number >= static_cast<double>(Limits::max())) return Limits::max();
  return number > static_cast<double>(Limits::min()) ? static_cast<T>(std::nearbyint(number)) : Limits::min();
}

}  // namespace snugc
