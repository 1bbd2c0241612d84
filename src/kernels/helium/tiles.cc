#include "kernels/helium/tiles.h"

#include <algorithm>
#include <numeric>

#include "base/integers.h"
#include "base/text.h"

namespace snugc::helium {
namespace {

constexpr int bias_bytes = 4 * tile_channels;
constexpr int most_unrolled_steps = 9;

int steps(const Tiling& tiling) { return static_cast<int>(ceil_div(tiling.depth, vector_bytes)); }

void pack_tile(const ConvLayer& layer, const Tiling& tiling, const Lanes& lanes, std::span<uint8_t> out) {
  const int64_t taps = std::max(tiling.taps, 1);
  const int64_t tap_bytes = tile_channels * round_up(tiling.depth, 4);
  for (int lane = 0; lane < tile_channels && lanes[lane] != unused_lane; ++lane) {
    const auto weights =
        layer.weights.elements<int8_t>(lanes[lane] * taps * tiling.depth, taps * tiling.depth);
    pack_word(out, lane,
              folded_bias(layer, lanes[lane], std::accumulate(weights.begin(), weights.end(), int64_t{0})));
    for (int64_t tap = 0; tap < taps; ++tap) {
      for (int64_t at = 0; at < tiling.depth; at += vector_bytes) {
        const int64_t bytes = std::min<int64_t>(vector_bytes, tiling.depth - at);
        std::copy_n(&weights[tap * tiling.depth + at], bytes,
                    &out[bias_bytes + tap * tap_bytes + at * tile_channels + lane * round_up(bytes, 4)]);
      }
    }
  }
  pack_factors(layer.multipliers, tiling.rescaling, lanes, out.subspan(bias_bytes + taps * tap_bytes));
}

// For every channel of one pixel or two.
int64_t pass_instructions(const Tiling& tiling, int pixels) {
  const int tiles = pixels == 1 && tiling.channels % (2 * tile_channels) == 0 ? 2 : 1;
  const bool has_tail = tiling.depth % vector_bytes != 0;
  int64_t products = int64_t{steps(tiling)} * (pixels + 4 * tiles * (1 + pixels)) + (has_tail ? 1 : 0);
  if (tiling.depth > longest_unrolled_depth) {
    products += 3 + 2 * (tiling.depth * pixels / longest_unrolled_depth);
  }
  if (tiling.taps > 0) {
    const bool is_far = pixels == 2 && tiling.input_step_bytes + tiling.depth > longest_unrolled_depth;
    const int passes = tiling.taps / unrolled_taps(tiling);
    products = 1 + tiling.taps * (products + (is_far ? 2 : 1)) + (passes > 1 ? 3 * passes : 0);
  }
  const int ragged = tiling.channels % tile_channels != 0 ? 1 + pixels + (has_tail ? 2 : 0) : 0;
  const int finish = 1 + tiles * (2 + 7 * pixels + rescale_instructions(tiling.rescaling, pixels)) + ragged +
                     clamp_instructions(tiling.rescaling, pixels * tiles);
  return 2 + ceil_div(tiling.channels, tile_channels) / tiles * (products + finish);
}

}  // namespace

// The most taps that divide the window and keep the loop short.
int unrolled_taps(const Tiling& tiling) {
  for (int taps = most_unrolled_steps / steps(tiling); taps > 1; --taps) {
    if (tiling.taps > 0 && tiling.taps % taps == 0) return taps;
  }
  return 1;
}

int64_t tile_bytes(const Tiling& tiling) {
  return bias_bytes + tile_channels * round_up(tiling.depth, 4) * std::max(tiling.taps, 1) +
         tiling.rescaling.factor_bytes();
}

Constant pack_tiles(const ConvLayer& layer, const Tiling& tiling) {
  const int group_channels = layer.output.channels / layer.groups;
  const int64_t group_tiles = ceil_div(group_channels, tile_channels);
  return piecewise_constant(fmt::format("pack({})", layer.weights.description()), layer.groups * group_tiles,
                            tile_bytes(tiling), [=](int64_t tile, std::span<uint8_t> out) {
                              const auto group = static_cast<int>(tile / group_tiles);
                              const auto first = static_cast<int>(tile % group_tiles) * tile_channels;
                              Lanes lanes;
                              for (int lane = 0; lane < tile_channels; ++lane) {
                                const bool is_used = first + lane < group_channels;
                                lanes[lane] = is_used ? group * group_channels + first + lane : unused_lane;
                              }
                              pack_tile(layer, tiling, lanes, out);
                            });
}

int64_t tile_instructions(const Tiling& tiling, int64_t pixels) {
  const int64_t next_pair = 7 + (tiling.taps > 0 ? 3 + 4 * ceil_div(tiling.taps, 4) : 0);
  return 10 + pixels / 2 * (pass_instructions(tiling, 2) + next_pair) +
         pixels % 2 * pass_instructions(tiling, 1);
}

}  // namespace snugc::helium
