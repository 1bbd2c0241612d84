#include "kernels/s16/packing.h"

#include <algorithm>

#include "base/integers.h"
#include "kernels/filters.h"

namespace snugc::s16 {
namespace {

std::vector<int8_t> filter_of(const ConvLayer& layer, int64_t channel) {
  const int64_t depth = filter_depth(layer);
  if (layer.kind != ConvLayer::Kind::depthwise) return layer.weights.elements<int8_t>(channel * depth, depth);
  std::vector<int8_t> filter(depth);
  for (int64_t tap = 0; tap < depth; ++tap)
    filter[tap] = layer.weights.elements<int8_t>(tap * layer.output.channels + channel, 1)[0];
  return filter;
}

struct Channel {
  int64_t bias = 0;
  bool fits_word = false;
};

// Biases wrap as sums do.
Channel channel_of(const ConvLayer& layer, int64_t channel) {
  int64_t total = 0, magnitude = 0;
  for (const int8_t weight : filter_of(layer, channel)) total += weight, magnitude += std::abs(weight);
  const auto bias =
      static_cast<int64_t>(static_cast<uint64_t>(layer.bias[channel]) - total * layer.input_zero_point);
  const int64_t room = INT32_MAX + magnitude * INT16_MIN;
  return {bias, bias >= -room && bias <= room};
}

Factor factor_of(const ConvLayer& layer, int64_t channel) {
  const Multiplier multiplier = layer.multipliers[channel];
  if (multiplier.fraction == 0) return {};
  return {layer.sum_bytes() > word_bytes ? to_wide(multiplier).fraction << 16 : multiplier.fraction,
          -multiplier.exponent};
}

// As the routine's wide results take them.
std::array<int32_t, 4> wide_factors(Multiplier multiplier, int64_t bias) {
  const auto [fraction, shift] = to_wide(multiplier);
  const uint64_t addend = static_cast<uint64_t>(bias) * fraction + (uint64_t{1} << (shift - 1));
  const int first = std::min(shift, 32);
  return {static_cast<int32_t>(addend), static_cast<int32_t>(addend >> 32), fraction,
          first | (32 - first) << 8 | (shift - first) << 16};
}

class Packer {
 public:
  Packer(const TileDialect& dialect, ConvLayer layer, const Tiling& tiling, std::vector<int64_t> biases)
      : dialect_(dialect), layer_(std::move(layer)), tiling_(tiling), biases_(std::move(biases)) {}

  std::vector<uint8_t> tile(int64_t index) const {
    const int64_t groups = tiling_.is_depthwise ? 1 : layer_.groups, group_tiles = tiling_.tiles / groups;
    const int64_t group = index / group_tiles, group_channels = layer_.output.channels / groups;
    const int64_t first = group * group_channels +
                          std::min(index % group_tiles * tiling_.channels, group_channels - tiling_.channels);
    const int64_t output_offset =
        first * (tiling_.keeps_sums() ? layer_.sum_bytes() : value_bytes) - tiling_.last_tile_bytes;
    std::vector<uint8_t> bytes;
    if (tiling_.keeps_sums()) add_word(bytes, output_offset);
    if (tiling_.has_input_offsets)
      add_word(bytes,
               value_bytes * (tiling_.is_depthwise ? first : group * (layer_.input.channels / groups)));
    for (int lane = 0; !tiling_.keeps_sums() && !tiling_.is_wide && lane < tiling_.channels; ++lane)
      add_word(bytes, biases_[first + dialect_.channel_at(tiling_, lane)]);
    tiling_.is_depthwise ? add_taps(bytes, first) : add_runs(bytes, first);
    add_word(bytes, output_offset);
    if (!tiling_.keeps_sums()) add_factors(bytes, first);
    return bytes;
  }

 private:
  static void add_word(std::vector<uint8_t>& bytes, int64_t value) {
    for (int byte = 0; byte < word_bytes; ++byte) bytes.push_back(static_cast<uint8_t>(value >> 8 * byte));
  }

  void add_weights(std::vector<uint8_t>& bytes, std::span<const int8_t> weights) const {
    const size_t start = bytes.size();
    const std::array<int, 4> order = dialect_.word_order();
    bytes.resize(start + round_up(std::ssize(weights), word_bytes));
    for (size_t at = 0; at < weights.size(); ++at)
      bytes[start + at / 4 * 4 + order[at % 4]] = static_cast<uint8_t>(weights[at]);
  }

  void add_taps(std::vector<uint8_t>& bytes, int64_t first) const {
    for (int64_t tap = 0; tap < window_taps(layer_); ++tap)
      add_weights(bytes,
                  layer_.weights.elements<int8_t>(tap * layer_.output.channels + first, tiling_.channels));
  }

  void add_runs(std::vector<uint8_t>& bytes, int64_t first) const {
    const int64_t depth = filter_depth(layer_), step = dialect_.step_values();
    const std::vector<int8_t> filters =
        layer_.weights.elements<int8_t>(first * depth, tiling_.channels * depth);
    for (int64_t run = 0; run < depth; run += tiling_.depth) {
      for (int64_t at = 0; at < tiling_.depth; at += step) {
        for (int64_t channel = 0; channel < tiling_.channels; ++channel)
          add_weights(bytes, std::span(filters).subspan(channel * depth + run + at,
                                                        std::min(step, tiling_.depth - at)));
      }
    }
  }

  void add_factors(std::vector<uint8_t>& bytes, int64_t first) const {
    std::vector<Factor> factors;
    for (int lane = 0; lane < tiling_.channels; ++lane) {
      const int64_t channel = first + dialect_.channel_at(tiling_, lane);
      if (!tiling_.is_wide) {
        factors.push_back(factor_of(layer_, channel));
        continue;
      }
      for (const int32_t word : wide_factors(layer_.multipliers[channel], biases_[channel]))
        add_word(bytes, word);
    }
    for (const int32_t word : dialect_.pack_factors(tiling_, factors)) add_word(bytes, word);
  }

  const TileDialect& dialect_;
  ConvLayer layer_;
  Tiling tiling_;
  std::vector<int64_t> biases_;
};

}  // namespace

std::optional<Sums> plan_sums(const ConvLayer& layer) {
  Sums sums;
  for (int64_t index = 0; index < layer.output.channels; ++index) {
    const Channel channel = channel_of(layer, index);
    const int shift = factor_of(layer, index).shift;
    sums.biases.push_back(channel.bias);
    if (layer.sum_bytes() > word_bytes) {
      sums.is_wide = sums.is_wide || !channel.fits_word || shift < 2;
    } else if (shift < 1) {
      return std::nullopt;
    }
  }
  return sums;
}

std::vector<int64_t> biases_for_stored_inputs(const ConvLayer& layer) {
  std::vector<int64_t> biases = layer.bias;
  for (int64_t index = 0; layer.input_zero_point != 0 && index < layer.output.channels; ++index)
    biases[index] = channel_of(layer, index).bias;
  return biases;
}

int64_t run_bytes(const Tiling& tiling) {
  return tiling.is_depthwise ? tiling.depth * round_up(tiling.channels, word_bytes)
                             : tiling.channels * round_up(tiling.depth, word_bytes);
}

Constant pack_tiles(const TileDialect& dialect, const ConvLayer& layer, const Tiling& tiling,
                    const std::vector<int64_t>& biases) {
  const Packer packer(dialect, layer, tiling, biases);
  return piecewise_constant(
      fmt::format("pack({})", layer.weights.description()), tiling.tiles, std::ssize(packer.tile(0)),
      [packer](int64_t tile, std::span<uint8_t> out) { std::ranges::copy(packer.tile(tile), out.begin()); });
}

}  // namespace snugc::s16
