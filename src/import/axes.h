#pragma once

#include <cstdint>

#include "base/error.h"

namespace snugc {

// A negative axis counts from the end.
inline int resolve_axis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count) fail(Fault::invalid, "it names axis {} of {}", axis, rank);
  return static_cast<int>(axis < 0 ? axis + count : axis);
}

}  // namespace snugc
