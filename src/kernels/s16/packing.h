// The weights of s16/tiles.h.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "kernels/layers.h"
#include "kernels/s16/tiles.h"

namespace snugc::s16 {

// What a layer's weights say of its sums.
struct Sums {
  std::vector<int64_t> biases;  // for stored inputs, with padding read as the zero point
  bool is_wide = false;
};

// A layer with 64-bit sums gets 32 bits if no input can overflow them. Nothing, for a layer with 32-bit sums
// and a multiplier of a half or more.
std::optional<Sums> plan_sums(const ConvLayer& layer);

std::vector<int64_t> biases_for_stored_inputs(const ConvLayer& layer);

// The weights of one tile in one run.
int64_t run_bytes(const Tiling& tiling);

Constant pack_tiles(const TileDialect& dialect, const ConvLayer& layer, const Tiling& tiling,
                    const std::vector<int64_t>& biases);

}  // namespace snugc::s16
