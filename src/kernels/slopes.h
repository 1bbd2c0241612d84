#pragma once

#include <optional>

#include "kernels/layers.h"

namespace snugc {

constexpr int line_shift = 20;

// A PRELU is one line from its zero point up, and one for each channel below it:
//   output = saturate((input * gain + offset) >> line_shift)
// These are the words of runtime/portable/slopes.h. There are none unless every result is exact.
struct Lines {
  Constant words;
  int64_t period = 1;  // a multiple of the channels, and of 4
};
std::optional<Lines> find_lines(const SlopesLayer& layer);

}  // namespace snugc
