// Kernels that run a block of convolutions a tile at a time; see runtime/common/fused.h.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/integers.h"
#include "kernels/kernel_set.h"

namespace snugc {

// On one image. Typically expand, depthwise and project.
struct Block {
  ConvLayer first;  // not grouped
  ConvLayer second;
  bool second_is_depthwise = false;
  std::optional<ConvLayer> third;  // pointwise
};

bool is_pointwise(const ConvLayer& layer);

// Whether the second layer's windows cover its input, and its rows are wide enough to tile.
bool can_fuse(const ConvLayer& first, const ConvLayer& second);

struct Tiling {
  int rows = 1;
  // Saves the first layer's rows from one output row to the next, instead of computing them again.
  bool saves_rows = true;
};

// The first layer's rows that are computed for some output rows.
Range first_layer_rows(const Sliding& second, Tiling tiling, Range output_rows);

struct FusedKernels {
  Tiling tiling;
  int64_t state_bytes = 0;
  int64_t first_layer_macs = 0;
  std::vector<Kernel> kernels;  // one for each width of tile
};

std::vector<FusedKernels> fused_kernels(const KernelSet& tuned, const Block& block,
                                        const std::vector<Tiling>& tilings);

}  // namespace snugc
