// No back end, but what those in C with vector intrinsics share. Each has the same loops, in runtime/NAME/,
// and describes them here. Their costs are instructions.
#pragma once

#include <cstdint>
#include <string>

#include "kernels/backend.h"
#include "kernels/drivers.h"
#include "kernels/patches.h"

namespace snugc::vectors {

struct Dialect {
  std::string name;  // of the folder, and in each function's name: snug_NAME_conv

  FilterLayout filters;
  int64_t tile_pixels = 1;
  int64_t spare_padding_bytes = 0;  // as in PatchLoop
  int64_t least_tap_bytes = 1;      // likewise
  int64_t least_channels = 1;       // of a depthwise layer or a pool
  Work (*conv)(Patches) = nullptr;
  Work (*depthwise)(Patches) = nullptr;
  Work (*spread_depthwise)(Patches) = nullptr;  // if that cannot take fewer channels, or a depth multiplier
  LoopCost dot;                                 // for each output
  LoopCost add, multiply, lookup, pool, fold;
};

Kernels kernels_for(const Layer& any, const Dialect& dialect, const KernelLookup& lookup);

}  // namespace snugc::vectors
