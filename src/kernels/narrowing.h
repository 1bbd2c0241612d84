#pragma once

#include <cstdint>

#include "ops/fixed_point.h"

namespace snugc {

// clamp(rescale(sum, multiplier) + zero_point), for any 32-bit sum. A routine has these built in.
struct Narrowing {
  Multiplier multiplier;
  int32_t zero_point = 0;
  Clamp clamp;  // some of int8, or all of int16

  bool is_wide() const { return clamp.max > INT8_MAX; }
  // Otherwise it does not matter how they are rounded.
  bool keeps_negatives() const { return clamp.min < zero_point; }
};

inline Narrowing to_int16(Multiplier multiplier) { return {multiplier, 0, {INT16_MIN, INT16_MAX}}; }

}  // namespace snugc
