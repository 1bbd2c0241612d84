// Convolutions and dense layers of int8. Other types go to the kernels of floats/ and linear/.
#include <algorithm>

#include "base/integers.h"
#include "kernels/drivers.h"
#include "kernels/filters.h"
#include "kernels/parameters.h"
#include "kernels/patches.h"
#include "kernels/portable/floats/floats.h"
#include "kernels/portable/linear/linear.h"
#include "kernels/portable/portable.h"
#include "kernels/runtime.h"

namespace snugc::portable {
namespace {

constexpr int64_t block_channels = 8;       // of runtime/portable/products.h
constexpr int64_t depthwise_channels = 16;  // SNUG_DEPTHWISE_BLOCK

FilterLayout filter_layout(bool is_unsigned) {
  return {.widths = {block_channels, 1}, .is_unsigned = is_unsigned};
}

// The sums of one pixel.
Work dot_work(int64_t channels, int64_t runs, int64_t run_bytes) {
  return {channels / block_channels * (40 + runs * (22 + run_bytes / 8 * 140 + run_bytes % 8 * 21)) +
          channels % block_channels * (20 + runs * (14 + run_bytes / 4 * 16 + run_bytes % 4 * 5))};
}

Work finish_work(int64_t channels, int64_t block) { return {ceil_div(channels, block) * 50 + channels * 31}; }

Kernels conv(const ConvLayer& layer, const KernelLookup& lookup, bool is_unsigned) {
  const std::string file = is_unsigned ? "unsigned_conv" : "conv";
  const PatchLoop loop = {
      .name = "portable conv",
      .function = "snug_" + file,
      .source = runtime_source("portable/" + file),
      .weights =
          [=](Range channels) { return arrays_and_filters(layer, channels, filter_layout(is_unsigned)); },
      .work =
          [](Patches call) {
            return Work{30} + call.pixels * (dot_work(call.channels, call.runs, call.run_bytes) +
                                             finish_work(call.channels, block_channels));
          },
      .least_tap_bytes = 8,
      .tile_pixels = 1};
  // A longer batch of gathered patches would save next to nothing.
  return {patch_conv_kernels(layer, loop, lookup).front()};
}

Kernel depthwise(const ConvLayer& layer) {
  const auto work = [](Patches call) {
    const int64_t fours = call.channels == call.run_bytes ? call.channels / 4 : 0;
    return Work{30} + call.pixels * (finish_work(call.channels, depthwise_channels) +
                                     Work{ceil_div(call.channels, depthwise_channels) * 40 +
                                          fours * (16 + 17 * call.runs) +
                                          (call.channels - 4 * fours) * (20 + 7 * call.runs)});
  };
  return patch_depthwise_kernel(layer,
                                {"portable depthwise", "snug_depthwise", runtime_source("portable/depthwise"),
                                 [=](Range channels) { return arrays_and_filters(layer, channels); }, work});
}

Kernel transposed_conv(const ConvLayer& layer) {
  const int64_t taps = ceil_div(window_taps(layer), int64_t{layer.window.y.stride} * layer.window.x.stride);
  return file_kernel("transposed_conv",
                     {{"window", window_parameter(layer)},
                      {"in_channels", layer.input.channels},
                      {"out_channels", layer.output.channels},
                      {"in_zero_point", learned(layer.input_zero_point)},
                      {"limits", limits_parameter(layer.output_zero_point, layer.clamp)}},
                     {layer.output.row_bytes() * (12 + finish_channel_instructions +
                                                  taps * (int64_t{6} * layer.input.channels + 35)) +
                      int64_t{layer.output.width} * (40 + 50 * layer.window.y.size)},
                     joined_constant({channel_records(layer.bias, layer.multipliers), layer.weights}));
}

}  // namespace

Kernels conv_kernels(const ConvLayer& layer, const KernelLookup& lookup, bool has_unsigned_weights) {
  if (layer.has_float_sums()) return {float_kernel(layer, lookup)};
  if (layer.arithmetic != Arithmetic::int8) return {linear_kernel(layer)};
  if (layer.kind == ConvLayer::Kind::ordinary) return conv(layer, lookup, has_unsigned_weights);
  if (layer.kind == ConvLayer::Kind::depthwise) {
    if (layer.input.channels > 1) return {depthwise(layer)};
    return conv(as_ordinary_conv(layer), lookup, has_unsigned_weights);
  }
  if (layer.window.y.dilation > 1 || layer.window.x.dilation > 1 || layer.groups > 1)
    return {linear_kernel(layer)};
  return phase_kernels(layer, lookup, transposed_conv(layer));
}

Kernels kernels_for(const ConvLayer& layer, const KernelLookup& lookup) {
  return conv_kernels(layer, lookup, false);
}

Kernels kernels_for(const DenseRowsLayer& layer, const KernelLookup& lookup) {
  const ConvLayer& dense = layer.dense;
  if (dense.has_float_sums()) return {float_kernel(layer, lookup)};
  if (dense.arithmetic != Arithmetic::int8) return {linear_kernel(layer)};
  const int outputs = dense.output.channels;
  if (layer.phase == Phase::accumulate)
    return lookup.find(
        PartialDenseLayer{layer.rows, dense.input.channels / layer.rows, outputs, dense.weights});
  // Partial sums leave the input's zero point out, so it goes into the bias.
  const std::vector<int32_t> biases = biases_for_stored_inputs(dense, {0, outputs});
  return {rescale_sums_kernel(outputs, channel_records({biases.begin(), biases.end()}, dense.multipliers),
                              dense.output_zero_point, dense.clamp)};
}

Kernels kernels_for(const PartialDenseLayer& layer, const KernelLookup& /*lookup*/) {
  Kernel kernel = file_kernel(
      "partial_dense", {{"rows", layer.rows}, {"row_depth", layer.row_depth}, {"outputs", layer.outputs}}, {},
      packed_filters(layer.weights, {0, layer.outputs}, int64_t{layer.rows} * layer.row_depth,
                     filter_layout(false)));
  kernel.work = [outputs = layer.outputs, depth = layer.row_depth](CallShape call) {
    return Work{30} + over_adjacent_rows(call, [&](int64_t rows) {
             return Work{40 + 9 * outputs} + dot_work(outputs, 1, rows * depth);
           });
  };
  return {kernel};
}

}  // namespace snugc::portable
