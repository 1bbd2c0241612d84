#pragma once

#include <cstdint>

#include "graph/operators.h"

namespace snugc {

// Whether any position of the window covers padding.
inline bool reaches_outside(const WindowAxis& axis, int64_t input_extent, int64_t output_extent) {
  return axis.pad > 0 || (output_extent - 1) * axis.stride + axis.span() > input_extent;
}

}  // namespace snugc
