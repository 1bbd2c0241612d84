// Convolutions and dense layers of int8. Other types go to the kernels of floats/ and linear/.
#include <algorithm>
#include <limits>

#include "base/integers.h"
#include "kernels/filters.h"
#include "kernels/parameters.h"
#include "kernels/portable/floats/floats.h"
#include "kernels/portable/linear/linear.h"
#include "kernels/portable/portable.h"

namespace snugc::portable {
namespace {

// As in runtime/portable/dot.h.
constexpr int64_t block_channels = 32;
constexpr int64_t tile_channels = 8;
constexpr int64_t most_tile_depth = std::numeric_limits<int32_t>::max() / (128 * 128);

Kernel window_kernel(const std::string& name, const ConvLayer& layer, const Field& more,
                     int64_t row_instructions, Constant weights) {
  return file_kernel(name,
                     {{"window", window_parameter(layer)},
                      {"in_channels", layer.input.channels},
                      {"out_channels", layer.output.channels},
                      more,
                      {"limits", limits_parameter(layer.output_zero_point, layer.clamp)}},
                     {row_instructions + layer.output.row_bytes() * finish_channel_instructions},
                     std::move(weights));
}

// For the kernels that take weights as they come, and subtract the zero point themselves.
Kernel unpacked_kernel(const std::string& name, const ConvLayer& layer, int64_t row_instructions) {
  return window_kernel(name, layer, {"in_zero_point", learned(layer.input_zero_point)}, row_instructions,
                       joined_constant({channel_records(layer.bias, layer.multipliers), layer.weights}));
}

// [groups, group_channels, depth], as snug_dot() takes each group. A tile keeps the place of its filters.
Constant tiled_filters(const Constant& weights, int64_t group_channels, int64_t depth) {
  if (depth > most_tile_depth) return weights;
  return {"tile(" + weights.description() + ")", weights.size_bytes(),
          [=](int64_t offset, std::span<uint8_t> out) {
            while (!out.empty()) {
              const int64_t in_group = offset / depth % group_channels;
              const int64_t width =
                  in_group < group_channels / tile_channels * tile_channels ? tile_channels : 1;
              const int64_t start = (offset / depth - in_group % width) * depth;
              const std::vector<uint8_t> tile = weights.elements<uint8_t>(start, width * depth);
              const int64_t count = std::min<int64_t>(std::ssize(out), start + width * depth - offset);
              for (int64_t index = 0, at = offset - start; index < count; ++index, ++at) {
                out[index] = tile[at % width * depth + at / width];
              }
              out = out.subspan(count);
              offset += count;
            }
          }};
}

// One call of snug_dot().
int64_t dot_instructions(int64_t channels, int64_t length) {
  return 22 + channels / tile_channels * (40 + (length >= 8 ? 10 : 0) + length / 8 * 141 + length % 8 * 20) +
         channels % tile_channels * (16 + length / 4 * 16 + length % 4 * 5);
}

Constant conv_weights(const ConvLayer& layer) {
  const int64_t depth = filter_depth(layer);
  const Constant records = piecewise_constant(
      "records", layer.output.channels, channel_record_bytes, [=](int64_t channel, std::span<uint8_t> out) {
        const std::vector<int8_t> filter = layer.weights.elements<int8_t>(channel * depth, depth);
        channel_records({bias_for_stored_inputs(layer, channel, filter)}, {layer.multipliers[channel]})
            .read(0, out);
      });
  const bool pads =
      unpadded_outputs(layer.window.y, layer.input.height, layer.output.height) < layer.output.height ||
      unpadded_outputs(layer.window.x, layer.input.width, layer.output.width) < layer.output.width;
  const std::vector<uint8_t> padding(pads ? depth / layer.window.y.size : 0, layer.input_zero_point);
  return joined_constant({records, tiled_filters(layer.weights, layer.output.channels / layer.groups, depth),
                          owned_constant(padding)});
}

Kernels conv(const ConvLayer& layer) {
  const WindowAxis& x = layer.window.x;
  const int64_t channels = layer.output.channels / layer.groups;
  const int64_t runs = x.dilation == 1 && layer.groups == 1 ? 1 : x.size;
  const int64_t length = filter_depth(layer) / layer.window.y.size / runs;
  const int64_t width = layer.output.width;
  const int64_t padded = width - unpadded_outputs(x, layer.input.width, layer.output.width);
  int64_t group_instructions = 0;
  for (int64_t first = 0; first < channels; first += block_channels) {
    const int64_t count = std::min(block_channels, channels - first);
    const int64_t line_instructions =
        width * (62 + runs * (12 + dot_instructions(count, length))) + padded * dot_instructions(count, 0);
    group_instructions += width * 70 + layer.window.y.size * line_instructions;
  }
  return {window_kernel("conv", layer, {"groups", layer.groups},
                        width * 25 + layer.groups * group_instructions, conv_weights(layer))};
}

Kernels depthwise(const ConvLayer& layer) {
  const int64_t channels = layer.output.channels;
  if (layer.input.channels == 1) return conv(as_ordinary_conv(layer));
  const int64_t quads = channels == layer.input.channels ? channels / 4 : 0;
  const int64_t singles = channels - 4 * quads;
  const int64_t blocks = ceil_div(channels, block_channels);
  const double lines = inside_taps(layer.window.y, layer.input.height, layer.output.height);
  const double taps = inside_taps(layer.window.x, layer.input.width, layer.output.width);
  const double pixel_instructions =
      40 + blocks * 45 + lines * (blocks * 50 + quads * (24 + 25 * taps) + singles * (14 + 9 * taps));
  return {unpacked_kernel("depthwise", layer, static_cast<int64_t>(layer.output.width * pixel_instructions))};
}

Kernel transposed_conv(const ConvLayer& layer) {
  const int64_t taps = ceil_div(window_taps(layer), int64_t{layer.window.y.stride} * layer.window.x.stride);
  return unpacked_kernel("transposed_conv", layer,
                         layer.output.row_bytes() * (12 + taps * (int64_t{6} * layer.input.channels + 35)) +
                             int64_t{layer.output.width} * (40 + 50 * layer.window.y.size));
}

// Partial sums leave the input's zero point out, so it goes into the bias.
std::vector<int64_t> biases_for_stored_inputs(const ConvLayer& layer) {
  std::vector<int64_t> biases(layer.output.channels);
  const int64_t depth = layer.input.channels;
  for (int channel = 0; channel < layer.output.channels; ++channel)
    biases[channel] =
        bias_for_stored_inputs(layer, channel, layer.weights.elements<int8_t>(channel * depth, depth));
  return biases;
}

}  // namespace

Kernels kernels_for(const ConvLayer& layer, const KernelLookup& lookup) {
  if (layer.has_float_sums()) return {float_kernel(layer, lookup)};
  if (layer.arithmetic != Arithmetic::int8) return {linear_kernel(layer)};
  if (layer.kind == ConvLayer::Kind::ordinary) return conv(layer);
  if (layer.kind == ConvLayer::Kind::depthwise) return depthwise(layer);
  if (layer.window.y.dilation > 1 || layer.window.x.dilation > 1 || layer.groups > 1)
    return {linear_kernel(layer)};
  return phase_kernels(layer, lookup, transposed_conv(layer));
}

Kernels kernels_for(const DenseRowsLayer& layer, const KernelLookup& lookup) {
  const ConvLayer& dense = layer.dense;
  if (dense.has_float_sums()) return {float_kernel(layer, lookup)};
  if (dense.arithmetic != Arithmetic::int8) return {linear_kernel(layer)};
  const int outputs = dense.output.channels;
  if (layer.phase == Phase::accumulate)
    return lookup.find(
        PartialDenseLayer{layer.rows, dense.input.channels / layer.rows, outputs, dense.weights});
  return {rescale_sums_kernel(outputs, channel_records(biases_for_stored_inputs(dense), dense.multipliers),
                              dense.output_zero_point, dense.clamp)};
}

Kernels kernels_for(const PartialDenseLayer& layer, const KernelLookup& /*lookup*/) {
  return {file_kernel("partial_dense",
                      {{"rows", layer.rows}, {"row_depth", layer.row_depth}, {"outputs", layer.outputs}},
                      {dot_instructions(layer.outputs, layer.row_depth)},
                      tiled_filters(layer.weights, layer.outputs, int64_t{layer.rows} * layer.row_depth))};
}

}  // namespace snugc::portable
