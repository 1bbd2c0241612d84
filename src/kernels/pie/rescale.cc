#include "kernels/pie/rescale.h"

#include <algorithm>
#include <utility>

#include "kernels/filters.h"

namespace snugc::pie {
namespace {

struct Channel {
  int64_t least = 0;  // of the sum with its bias
  int64_t most = 0;
  int64_t stored_bias = 0;
  Multiplier multiplier;
};

// The sizes of a channel's weights of each sign.
struct WeightSums {
  int64_t positive = 0;
  int64_t negative = 0;
};

std::vector<WeightSums> weight_sums(const ConvLayer& layer) {
  const bool is_by_taps = layer.kind == ConvLayer::Kind::depthwise;
  const int64_t length = is_by_taps ? layer.output.channels : filter_depth(layer);
  std::vector<WeightSums> sums(layer.output.channels);
  for (int64_t row = 0; row * length < layer.weights.size_bytes(); ++row) {
    const std::vector<int8_t> weights = layer.weights.elements<int8_t>(row * length, length);
    for (int64_t at = 0; at < length; ++at) {
      WeightSums& own = sums[is_by_taps ? at : row];
      (weights[at] > 0 ? own.positive : own.negative) += std::abs(weights[at]);
    }
  }
  return sums;
}

bool fits_word(int64_t value) { return std::in_range<int32_t>(value); }

std::optional<ChannelRescale> as_product(const Channel& channel, int32_t zero_point) {
  const auto [fraction, exponent] = channel.multiplier;
  if (exponent < -30 || exponent > 13) return std::nullopt;
  const int shift = std::max(-exponent, 0);
  const int64_t scale = int64_t{4} << std::max(exponent, 0), step = int64_t{1} << shift;
  if (!fits_word(scale * channel.least) || !fits_word(scale * channel.most)) return std::nullopt;
  const int64_t offset = 1 + (shift > 0 ? step : 0) + 2 * step * zero_point;
  const auto before_shift = [&](int64_t sum) { return (scale * sum * fraction >> 32) + offset; };
  if (!fits_word(before_shift(channel.least) - 2) || !fits_word(before_shift(channel.most)))
    return std::nullopt;
  return ChannelRescale{static_cast<int32_t>(scale * channel.stored_bias),
                        fraction,
                        static_cast<int32_t>(offset),
                        static_cast<uint8_t>(shift + 1),
                        static_cast<uint8_t>(shift > 0 ? 2 : 0),
                        static_cast<uint16_t>(scale)};
}

// Training leaves some channels with tiny weights, and so with a vast bias and shift. Their output takes one
// value or two, and a comparison gives it.
std::optional<ChannelRescale> as_step(const Channel& channel, const ConvLayer& layer) {
  constexpr int shift = 23;
  if (channel.multiplier.exponent > 0 || !fits_word(channel.least) || !fits_word(channel.most))
    return std::nullopt;
  const auto output = [&](int64_t sum) {
    return static_cast<int32_t>(std::clamp<int64_t>(
        int64_t{rescale(static_cast<int32_t>(sum), channel.multiplier)} + layer.output_zero_point,
        layer.clamp.min, layer.clamp.max));
  };
  const int32_t low = output(channel.least), high = output(channel.most);
  if (low == high) return ChannelRescale{.offset = high * (1 << shift), .shift = shift};
  if (high > low + 1 || channel.most - channel.least >= 1 << (shift - 1)) return std::nullopt;
  int64_t below = channel.least, threshold = channel.most;
  while (threshold - below > 1) {
    const int64_t middle = (below + threshold) / 2;
    (output(middle) == high ? threshold : below) = middle;
  }
  return ChannelRescale{static_cast<int32_t>(4 * (channel.stored_bias - threshold)), 1 << 30,
                        high * (1 << shift), shift};
}

}  // namespace

std::string Rescaling::name_part() const {
  return fmt::format("{}{}{}", minds_sign ? "_signed" : "", has_limits ? "_limited" : "",
                     is_general ? "_general" : "");
}

void Rescaling::load_limits(Routine& routine, std::string_view patches) const {
  if (!has_limits) return;
  routine.op("l16si least, {}, {}", patches, limits_at + 2);
  routine.op("l16si most, {}, {}", patches, limits_at + 4);
}

void Rescaling::load_general(Routine& routine, int64_t offset_bytes) const {
  if (!is_general) return;
  routine.op("l16ui least, weights, {}", offset_bytes + 14);
  routine.op("l8ui most, weights, {}", offset_bytes + 13);
}

std::vector<std::string> Rescaling::instructions(std::string_view bias, std::string_view fraction,
                                                 std::string_view offset, std::string_view spare) const {
  std::vector<std::string> lines;
  if (is_general) lines.emplace_back("mull sum, sum, least");
  lines.push_back(fmt::format("{} sum, sum, {}", is_general ? "add" : "addx4", bias));
  lines.push_back(fmt::format("mulsh sum, sum, {}", fraction));
  if (minds_sign) lines.push_back(fmt::format("srai {}, sum, 31", spare));
  if (minds_sign && !is_general) lines.push_back(fmt::format("addx2 sum, {}, sum", spare));
  if (minds_sign && is_general)
    lines.insert(lines.end(),
                 {fmt::format("and {0}, {0}, most", spare), fmt::format("sub sum, sum, {}", spare)});
  lines.insert(lines.end(), {fmt::format("add sum, sum, {}", offset), "sra sum, sum"});
  if (has_limits) {
    lines.insert(lines.end(), {"max sum, sum, least", "min sum, sum, most"});
  } else {
    lines.emplace_back("clamps sum, sum, 7");
  }
  return lines;
}

std::optional<Rescaling> rescaling_of(const ConvLayer& layer, int accumulator_bits) {
  const bool rounds_twice =
      std::ranges::any_of(layer.multipliers, [](Multiplier multiplier) { return multiplier.exponent < 0; });
  Rescaling rescaling = {.minds_sign = rounds_twice && layer.clamp.min < layer.output_zero_point,
                         .has_limits = layer.clamp != Clamp{}};
  const std::vector<WeightSums> sums = weight_sums(layer);
  for (int64_t index = 0; index < layer.output.channels; ++index) {
    const auto [positive, negative] = sums[index];
    if (128 * (positive + negative) >= int64_t{1} << (accumulator_bits - 1)) return std::nullopt;
    const int64_t bias = layer.bias[index] - layer.input_zero_point * (positive - negative);
    const Channel channel = {bias - 128 * positive - 127 * negative, bias + 127 * positive + 128 * negative,
                             bias, layer.multipliers[index]};
    std::optional<ChannelRescale> form = as_product(channel, layer.output_zero_point);
    if (!form) form = as_step(channel, layer);
    if (!form) return std::nullopt;
    rescaling.is_general |= form->scale != 4 || (rescaling.minds_sign && form->sign_step != 2);
    rescaling.channels.push_back(*form);
  }
  if (rescaling.is_general && rescaling.has_limits) return std::nullopt;
  return rescaling;
}

}  // namespace snugc::pie
