// The end of every int16 result that is made in a core register.
#pragma once

#include <compare>
#include <cstdint>
#include <string_view>

#include "kernels/thumb/routine.h"

namespace snugc::s16 {

using thumb::Routine;

constexpr int value_bytes = 2;

// output = clamp(value + zero_point), as stored.
struct Limits {
  int32_t zero_point = 0;
  int32_t min = INT16_MIN;
  int32_t max = INT16_MAX;

  auto operator<=>(const Limits&) const = default;

  // Then it does not matter which way a negative tie is rounded.
  bool hides_negatives() const { return min >= zero_point; }
};

// `bits` are those of the stored type. Unless `is_halved`, the value may be too large to add to.
void write_limits(Routine& r, const Limits& limits, std::string_view value, std::string_view spare,
                  bool is_halved, int bits = 16);

// Stores a half-word at any offset from `output`. It leaves every register but `spare` as it is.
void write_store(Routine& r, std::string_view value, int64_t offset_bytes, std::string_view spare);

}  // namespace snugc::s16
