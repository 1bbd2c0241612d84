// Costs are those of a build by GCC 12 at -O2, with the dot-product instructions.
#include "kernels/neon/neon.h"

#include <algorithm>
#include <bit>

#include "kernels/vectors/vectors.h"

namespace snugc::neon {
namespace {

constexpr int64_t tile_pixels = 4;

Work conv_work(Patches call) {
  const auto of_block = [&](int64_t vectors) {
    const auto of_tile = [&](int64_t pixels) {
      const int64_t quad = vectors * pixels + (vectors + 1) / 2;
      const int64_t steps = call.run_bytes / 16 + std::popcount(static_cast<uint64_t>(call.run_bytes % 16));
      return 30 + vectors * (3 + 7 * pixels) +
             call.runs * (10 + call.run_bytes / 4 * quad + steps * (8 + 2 * pixels));
    };
    return 25 + call.pixels / tile_pixels * of_tile(tile_pixels) +
           call.pixels % tile_pixels / 2 * of_tile(2) + call.pixels % 2 * of_tile(1);
  };
  const int64_t rest = call.channels % 16;
  return {60 + call.channels / 16 * of_block(4) + rest / 8 * of_block(2) +
          ceil_div(rest % 8, 4) * of_block(1)};
}

Work depthwise_work(Patches call) {
  const int64_t halves = call.channels < 16 ? 1 : 2;
  const int64_t pixel =
      call.runs == 9 ? 12 + 35 * halves : 15 + 20 * halves + call.runs * (5 + 5 * halves) / 2;
  return {55 + ceil_div(call.channels, 8 * halves) * (35 + call.pixels * pixel)};
}

Work spread_depthwise_work(Patches call) {
  const int64_t at_once = std::clamp<int64_t>(16 / call.channels, 1, call.pixels);
  return {70 + ceil_div(call.channels, 16) * (60 + 20 * std::min<int64_t>(at_once * call.channels, 16) +
                                              ceil_div(call.pixels, at_once) * (65 + 16 * call.runs))};
}

Kernels kernels_for(const Layer& layer, const KernelLookup& lookup) {
  static const vectors::Dialect dialect = {
      .name = "neon",
      .filters = {.widths = {16, 8, 4}, .pads_last_block = true, .step_depth = 4},
      .tile_pixels = tile_pixels,
      .spare_padding_bytes = 512,
      .least_tap_bytes = 8,
      .least_channels = 8,
      .conv = conv_work,
      .depthwise = depthwise_work,
      .spread_depthwise = spread_depthwise_work,
      .dot = {.per_call = 10, .group_elements = 16, .per_group = 6},
      .add = {.per_call = 20, .group_elements = 16, .per_group = 42, .per_single = 18},
      .multiply = {.per_call = 35, .group_elements = 16, .per_group = 45, .per_single = 18},
      .lookup = {.per_call = 20, .group_elements = 16, .per_group = 12, .per_single = 12},
      .pool = {.per_call = 8, .group_elements = 8, .per_group = 16, .per_tap = 5, .per_window_row = 8},
      .fold = {.per_call = 12, .group_elements = 8, .per_group = 14, .per_tap = 5}};
  return vectors::kernels_for(layer, dialect, lookup);
}

}  // namespace

constinit const Backend backend = {
    .name = "neon", .kernels = kernels_for, .is_updatable = true, .float_unit = FloatUnit::neon};

}  // namespace snugc::neon
