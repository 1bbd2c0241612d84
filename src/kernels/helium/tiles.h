// Convolution, in tiles of two pixels by four channels.
//
// The weights of a tile are four biases; then, for each tap and each 16 bytes of depth, those bytes of each
// channel in turn; then the factors. A last step of fewer bytes is padded to whole words only.
#pragma once

#include <cstdint>

#include "kernels/helium/rescaling.h"
#include "kernels/helium/routine.h"
#include "kernels/layers.h"

namespace snugc::helium {

constexpr int tile_channels = 4;

// How the routine sees a layer. The weights of one channel are max(taps, 1) runs of `depth` bytes.
struct Tiling {
  int depth = 1;
  int taps = 0;      // 0 where a pixel's input is one run, and needs no table
  int channels = 1;  // that one call makes
  int64_t input_step_bytes = 1;
  int output_step_bytes = 1;
  Rescaling rescaling;
  bool corrects = false;  // for the weights' zero points, which come negated before the factors
};

// A snug_routine. With no taps, its input is the first pixel's `depth` bytes. Otherwise it is a table with a
// pointer to `depth` bytes for each tap, which the routine overwrites.
PixelRoutine tile_routine(const Prices& prices, const Tiling& tiling);

// The weights of one tile, and of all tiles of all groups.
int64_t tile_bytes(const Tiling& tiling);
Constant pack_tiles(const ConvLayer& layer, const Tiling& tiling);

}  // namespace snugc::helium
