// Kernels that run a block of convolutions a tile at a time; see runtime/common/fused.h.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "base/integers.h"
#include "kernels/kernel_set.h"

namespace snugc {

// A convolution or a depthwise one, of any type.
struct BlockLayer : Sliding {
  int groups = 1;
  int value_bytes = 1;
  int32_t input_zero_point = 0;  // each byte of a padded value
  // Its candidates, if the same weights ran over other images.
  std::function<std::vector<Kernel>(const Sliding&)> kernels;

  int64_t input_pixel_bytes() const { return int64_t{input.channels} * value_bytes; }
  int64_t output_pixel_bytes() const { return int64_t{output.channels} * value_bytes; }
};

// On one image. Typically expand, depthwise and project.
struct Block {
  BlockLayer first;  // not grouped
  BlockLayer second;
  std::optional<BlockLayer> third;  // pointwise
};

bool is_pointwise(const BlockLayer& layer);

// Whether the second layer's windows cover its input, and its rows are wide enough to tile.
bool can_fuse(const BlockLayer& first, const BlockLayer& second);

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
