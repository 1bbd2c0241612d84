// A block of convolutions that runs a tile at a time; see runtime/common/fused.h.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/integers.h"
#include "kernels/layers.h"

namespace snugc {

struct Tiling {
  int rows = 1;
  // Saves the first layer's rows from one output row to the next, instead of computing them again.
  bool saves_rows = true;
};

// On one image. Typically expand, depthwise and project. Each of its kernels tells by its tile_rows and
// state_bytes which of the tilings it has.
struct BlockLayer {
  ConvLayer first;  // not grouped
  ConvLayer second;
  std::optional<ConvLayer> third;  // pointwise
  std::vector<Tiling> tilings;
};

// The inputs along an axis that so many neighbouring outputs read.
inline int span_of(const WindowAxis& axis, int outputs) { return (outputs - 1) * axis.stride + axis.span(); }

// What neighbouring windows have in common.
inline int shared_by(const WindowAxis& axis) { return span_of(axis, 0); }

// Whether the second layer's windows cover its input, and its rows are wide enough to tile.
bool can_fuse(const ConvLayer& first, const ConvLayer& second);
bool can_tile(const Sliding& second, Tiling tiling);

// The first layer's rows that are computed for some output rows, and how many are for all.
Range first_layer_rows(const Sliding& second, Tiling tiling, Range output_rows);
int64_t computed_rows(const Sliding& second, Tiling tiling);

int64_t first_layer_macs(const BlockLayer& block, Tiling tiling);
int64_t saved_bytes(const ConvLayer& second, Tiling tiling);

}  // namespace snugc
