// Costs are those of a build by Clang 22 at -O2, with vectors of 128 bits.
#include "kernels/rvv/rvv.h"

#include "kernels/vectors/vectors.h"

namespace snugc::rvv {
namespace {

constexpr int64_t lanes = 16;
constexpr int64_t tile_pixels = 4;
constexpr int64_t block_channels = 64;  // SNUG_RVV_BLOCK

Work over_tiles(Patches call, int64_t per_vector, int64_t per_tile, int64_t per_pixel) {
  return {50 + ceil_div(call.channels, lanes) * (per_vector + call.pixels / tile_pixels * per_tile +
                                                 call.pixels % tile_pixels * per_pixel)};
}

Work conv_work(Patches call) {
  const int64_t fours = call.run_bytes / 4, rest = call.run_bytes % 4;
  return over_tiles(call, 50, 100 + call.runs * (20 + 56 * fours + 23 * rest),
                    45 + call.runs * (12 + 28 * fours + 10 * rest));
}

Work depthwise_work(Patches call) { return over_tiles(call, 25, 90 + 23 * call.runs, 40 + 11 * call.runs); }

Kernels kernels_for(const Layer& layer, const KernelLookup& lookup) {
  static const vectors::Dialect dialect = {
      .name = "rvv",
      .filters = {.widths = {block_channels}},
      .tile_pixels = tile_pixels,
      .spare_padding_bytes = 48,
      .least_tap_bytes = 4,
      .conv = conv_work,
      .depthwise = depthwise_work,
      .dot = {.group_elements = 4 * lanes, .per_group = 13},
      .add = {.per_call = 12, .group_elements = lanes, .per_group = 24},
      .multiply = {.per_call = 50, .group_elements = lanes, .per_group = 34},
      .lookup = {.per_call = 4, .group_elements = lanes, .per_group = 9},
      .pool = {.per_call = 8, .group_elements = lanes, .per_group = 20, .per_tap = 5, .per_window_row = 7},
      .fold = {.per_call = 6, .group_elements = lanes, .per_group = 14, .per_tap = 6}};
  return vectors::kernels_for(layer, dialect, lookup);
}

}  // namespace

constinit const Backend backend = {.name = "rvv", .kernels = kernels_for, .is_updatable = true};

}  // namespace snugc::rvv
