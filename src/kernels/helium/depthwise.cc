#include "kernels/helium/depthwise.h"

#include <cstdlib>
#include <cstring>
#include <limits>

#include "base/integers.h"
#include "base/text.h"
#include "kernels/helium/helium.h"
#include "kernels/helium/rescaling.h"
#include "kernels/helium/taps.h"
#include "kernels/runtime.h"
#include "kernels/scan.h"

namespace snugc::helium {
namespace {

constexpr int bias_bytes = 4 * vector_bytes;

// The fewest pixels that leave at most an eighth of the lanes idle.
int fold_of(const ConvLayer& layer) {
  const int64_t channels = layer.output.channels;
  if (step_bytes(layer) != layer.input.channels) return 1;
  int fold = 1;
  while (8 * channels * fold < 7 * round_up(fold * channels, vector_bytes)) ++fold;
  return fold;
}

// Two products of -128 and -128 overflow 16 bits, and VQDMLAH saturates where a sum should wrap.
bool could_overflow(const ConvLayer& layer, int taps) {
  const auto weights = layer.weights.elements<int8_t>();
  for (size_t at = layer.output.channels; at < weights.size(); ++at) {
    if (weights[at] == -128 && weights[at - layer.output.channels] == -128) return true;
  }
  const int64_t largest_bias = std::numeric_limits<int32_t>::max() - int64_t{taps} * 2 * 128 * 128;
  return std::ranges::any_of(layer.bias, [&](int64_t bias) { return std::abs(bias) > largest_bias; });
}

void pack_vector(const ConvLayer& layer, const Depthwise& vectors, int first_byte, std::span<uint8_t> out) {
  const auto weights = layer.weights.elements<int8_t>();
  const std::span<uint8_t> factors = out.subspan(bias_bytes + vectors.taps * vectors.tap_bytes());
  for (int64_t sums = 0; sums < 4; ++sums) {
    Lanes lanes;
    for (int64_t lane = 0; lane < 4; ++lane) {
      const int64_t byte = 4 * lane + sums;
      const auto channel = static_cast<int>((first_byte + byte) % vectors.channels);
      int64_t weight_sum = 0;
      for (int64_t tap = 0; tap < vectors.taps; ++tap) {
        const int weight =
            weights[tap * vectors.channels + channel] - layer.weight_quantization.zero(channel);
        const int64_t at = vectors.has_wide_weights ? byte % 2 * vector_bytes + byte / 2 * 2 : byte;
        std::memcpy(&out[bias_bytes + tap * vectors.tap_bytes() + at], &weight,
                    vectors.has_wide_weights ? 2 : 1);
        weight_sum += weight;
      }
      pack_word(out, 4 * sums + lane, folded_bias(layer, channel, weight_sum));
      lanes[lane] = channel;
    }
    pack_factors(layer.multipliers, vectors.rescaling, lanes,
                 factors.subspan(sums * vectors.rescaling.factor_bytes()));
  }
}

Constant pack_vectors(const ConvLayer& layer, const Depthwise& vectors) {
  return piecewise_constant(
      fmt::format("pack({})", layer.weights.description()),
      ceil_div(int64_t{vectors.channels} * vectors.fold, vector_bytes),
      bias_bytes + vectors.taps * vectors.tap_bytes() + int64_t{4} * vectors.rescaling.factor_bytes(),
      [=](int64_t vector, std::span<uint8_t> out) {
        pack_vector(layer, vectors, static_cast<int>(vector) * vector_bytes, out);
      });
}

// Any depthwise layer is a convolution with a group for each input channel.
ConvLayer as_grouped_conv(ConvLayer layer) {
  const int64_t channels = layer.output.channels;
  const int64_t taps = layer.weights.size_bytes() / channels;
  layer.kind = ConvLayer::Kind::ordinary;
  layer.groups = layer.input.channels;
  layer.weights =
      piecewise_constant(fmt::format("transpose({})", layer.weights.description()), channels, taps,
                         [=, weights = layer.weights](int64_t channel, std::span<uint8_t> out) {
                           for (int64_t tap = 0; tap < taps; ++tap) {
                             weights.read(tap * channels + channel, out.subspan(tap, 1));
                           }
                         });
  return layer;
}

}  // namespace

Kernels depthwise_kernels(const ConvLayer& layer, const Prices& prices) {
  const int repeat = layer.output.channels / layer.input.channels;
  if (repeat != 1 && repeat != 2 && repeat != 4) return conv_kernels(as_grouped_conv(layer), prices);
  const auto& [y, x] = layer.window;
  Depthwise vectors{.channels = layer.output.channels,
                    .repeat = repeat,
                    .fold = fold_of(layer),
                    .taps = y.size * x.size,
                    .input_step_bytes = step_bytes(layer),
                    .rescaling = choose_rescaling(layer),
                    .has_wide_weights = layer.arithmetic == Arithmetic::int8_offset};
  vectors.is_wide = vectors.has_wide_weights || layer.is_updatable || could_overflow(layer, vectors.taps);
  return {taps_kernel("helium depthwise", layer,
                      {.routine = depthwise_routine(prices, vectors),
                       .weights = pack_vectors(layer, vectors),
                       .pixels_at_once = vectors.fold},
                      prices)};
}

Kernels kernels_for(const HistoryFilterLayer& layer, const KernelLookup& lookup) {
  const int channels = layer.filter.output.channels;
  Depthwise vectors{.channels = channels,
                    .taps = layer.filter.window.y.size * layer.filter.window.x.size,
                    .input_step_bytes = channels,
                    .rescaling = choose_rescaling(layer.filter)};
  vectors.is_wide = could_overflow(layer.filter, vectors.taps);
  const PixelRoutine routine = depthwise_routine(lookup.prices, vectors);
  Parameter::List parts;
  for (const auto& [count, start_bytes, step_bytes] : layer.parts)
    parts.emplace_back(Fields{{"count", count}, {"start_bytes", start_bytes}, {"step_bytes", step_bytes}});
  return {
      {.name = "helium history filter",
       .function = "snug_helium_history_filter",
       .parameters = {{"routine", routine.source->name}, {"parts", parts}},
       .source = calling(runtime_source("helium/history_filter"), {routine.source}),
       .weights = pack_vectors(layer.filter, vectors),
       .work = [work = Work{65 + 3 * int64_t{vectors.taps}} + routine.work(1)](CallShape) { return work; }}};
}

}  // namespace snugc::helium
