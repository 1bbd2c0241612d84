#include "kernels/portable/portable.h"

#include <algorithm>
#include <limits>

#include "base/integers.h"
#include "kernels/filters.h"
#include "kernels/kernel_set.h"
#include "kernels/linear_add.h"
#include "kernels/runtime.h"

namespace snugc {
namespace {

// As in runtime/portable/channel.h and dot.h.
constexpr int64_t channel_record_bytes = 12;
constexpr int64_t block_channels = 32;
constexpr int64_t tile_channels = 8;
constexpr int64_t most_tile_depth = std::numeric_limits<int32_t>::max() / (128 * 128);

constexpr int64_t call_cycles = 30;
constexpr int64_t finish_channel_cycles = 28;

Kernel window_kernel(const std::string& name, const ConvLayer& layer, const Field& more, int64_t row_cycles,
                     Constant weights) {
  return portable_kernel(name,
                         {{"window", window_initializer(layer)},
                          {"in_channels", layer.input.channels},
                          {"out_channels", layer.output.channels},
                          more,
                          {"limits", limits_initializer(layer.output_zero_point, layer.clamp)}},
                         row_cycles + layer.output.row_bytes() * finish_channel_cycles, std::move(weights));
}

// For the kernels that take weights as they come, and subtract the zero point themselves.
Kernel unpacked_kernel(const std::string& name, const ConvLayer& layer, int64_t row_cycles) {
  return window_kernel(name, layer, {"in_zero_point", layer.input_zero_point}, row_cycles,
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
              const int64_t count = std::min(std::ssize(out), start + width * depth - offset);
              for (int64_t index = 0, at = offset - start; index < count; ++index, ++at) {
                out[index] = tile[at % width * depth + at / width];
              }
              out = out.subspan(count);
              offset += count;
            }
          }};
}

// One call of snug_dot().
int64_t dot_cycles(int64_t channels, int64_t length) {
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

std::vector<Kernel> conv(const ConvLayer& layer) {
  const WindowAxis& x = layer.window.x;
  const int64_t channels = layer.output.channels / layer.groups;
  const int64_t runs = x.dilation == 1 && layer.groups == 1 ? 1 : x.size;
  const int64_t length = filter_depth(layer) / layer.window.y.size / runs;
  const int64_t width = layer.output.width;
  const int64_t padded = width - unpadded_outputs(x, layer.input.width, layer.output.width);
  int64_t group_cycles = 0;
  for (int64_t first = 0; first < channels; first += block_channels) {
    const int64_t count = std::min(block_channels, channels - first);
    const int64_t line_cycles =
        width * (62 + runs * (12 + dot_cycles(count, length))) + padded * dot_cycles(count, 0);
    group_cycles += width * 70 + layer.window.y.size * line_cycles;
  }
  return {window_kernel("conv", layer, {"groups", layer.groups}, width * 25 + layer.groups * group_cycles,
                        conv_weights(layer))};
}

std::vector<Kernel> depthwise(const ConvLayer& layer) {
  const int64_t channels = layer.output.channels;
  if (layer.input.channels == 1) return conv(as_ordinary_conv(layer));
  const int64_t quads = channels == layer.input.channels ? channels / 4 : 0;
  const int64_t singles = channels - 4 * quads;
  const int64_t blocks = ceil_div(channels, block_channels);
  const double lines = inside_taps(layer.window.y, layer.input.height, layer.output.height);
  const double taps = inside_taps(layer.window.x, layer.input.width, layer.output.width);
  const double pixel_cycles =
      40 + blocks * 45 + lines * (blocks * 50 + quads * (24 + 25 * taps) + singles * (14 + 9 * taps));
  return {unpacked_kernel("depthwise", layer, static_cast<int64_t>(layer.output.width * pixel_cycles))};
}

std::vector<Kernel> partial_dense(const PartialDenseLayer& layer) {
  return {portable_kernel(
      "partial_dense", {{"rows", layer.rows}, {"row_depth", layer.row_depth}, {"outputs", layer.outputs}},
      dot_cycles(layer.outputs, layer.row_depth),
      tiled_filters(layer.weights, layer.outputs, int64_t{layer.rows} * layer.row_depth))};
}

std::vector<Kernel> add(const AddLayer& layer) {
  const std::optional<LinearAdd> form = find_linear_add(layer);
  if (!form) return {};
  Kernel kernel = portable_kernel("linear_add", linear_add_fields(layer, *form), 14 * layer.row_bytes);
  kernel.in_place = true;
  return {kernel};
}

}  // namespace

Kernel portable_kernel(const std::string& name, Fields parameters, int64_t row_cycles, Constant weights) {
  return {.name = "portable " + name,
          .function = "snug_" + name,
          .parameters = std::move(parameters),
          .source = runtime_source("portable/" + name),
          .weights = std::move(weights),
          .cycles = [row_cycles](CallShape call) { return call_cycles + call.rows * (row_cycles + 30); }};
}

std::string limits_initializer(int32_t zero_point, Clamp clamp) {
  return braced({{"zero_point", zero_point}, {"min", clamp.min}, {"max", clamp.max}});
}

Constant channel_records(const std::vector<int32_t>& bias, const std::vector<Multiplier>& multipliers) {
  std::vector<int32_t> records;
  for (size_t channel = 0; channel < bias.size(); ++channel) {
    records.insert(records.end(),
                   {bias[channel], multipliers[channel].fraction, multipliers[channel].exponent});
  }
  return owned_constant(records);
}

Kernel rescale_sums_kernel(int64_t row_sums, const Constant& records, int32_t zero_point, Clamp clamp) {
  return portable_kernel(
      "rescale_sums",
      {{"row_sums", row_sums},
       {"record_step_bytes", records.size_bytes() > channel_record_bytes ? channel_record_bytes : 0},
       {"limits", limits_initializer(zero_point, clamp)}},
      (finish_channel_cycles + 24) * row_sums, records);
}

Kernel portable_transposed_conv(const ConvLayer& layer) {
  const int64_t taps = ceil_div(window_taps(layer), int64_t{layer.window.y.stride} * layer.window.x.stride);
  return unpacked_kernel("transposed_conv", layer,
                         layer.output.row_bytes() * (12 + taps * (int64_t{6} * layer.input.channels + 35)) +
                             int64_t{layer.output.width} * (40 + 50 * layer.window.y.size));
}

KernelSet portable_kernels() { return {conv, depthwise, partial_dense, add}; }

}  // namespace snugc
