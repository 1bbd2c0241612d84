#include "kernels/helium/tiles.h"

#include <algorithm>
#include <numeric>

#include "base/integers.h"
#include "base/text.h"

namespace snugc::helium {
namespace {

constexpr int bias_bytes = 4 * tile_channels;

void pack_tile(const ConvLayer& layer, const Tiling& tiling, const Lanes& lanes, std::span<uint8_t> out) {
  const int64_t taps = std::max(tiling.taps, 1);
  const int64_t tap_bytes = tile_channels * round_up(tiling.depth, 4);
  const std::span<uint8_t> trailer = out.subspan(bias_bytes + taps * tap_bytes);
  for (int lane = 0; lane < tile_channels && lanes[lane] != unused_lane; ++lane) {
    const auto weights =
        layer.weights.elements<int8_t>(lanes[lane] * taps * tiling.depth, taps * tiling.depth);
    const int64_t offset = -layer.weight_quantization.zero(lanes[lane]);
    if (tiling.corrects) pack_word(trailer, lane, offset);
    pack_word(out, lane,
              folded_bias(layer, lanes[lane],
                          std::accumulate(weights.begin(), weights.end(), offset * std::ssize(weights))));
    for (int64_t tap = 0; tap < taps; ++tap) {
      for (int64_t at = 0; at < tiling.depth; at += vector_bytes) {
        const int64_t bytes = std::min<int64_t>(vector_bytes, tiling.depth - at);
        std::copy_n(&weights[tap * tiling.depth + at], bytes,
                    &out[bias_bytes + tap * tap_bytes + at * tile_channels + lane * round_up(bytes, 4)]);
      }
    }
  }
  pack_factors(layer.multipliers, tiling.rescaling, lanes,
               trailer.subspan(tiling.corrects ? vector_bytes : 0));
}

}  // namespace

int64_t tile_bytes(const Tiling& tiling) {
  return bias_bytes + tile_channels * round_up(tiling.depth, 4) * std::max(tiling.taps, 1) +
         (tiling.corrects ? vector_bytes : 0) + tiling.rescaling.factor_bytes();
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

}  // namespace snugc::helium
