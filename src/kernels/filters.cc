#include "kernels/filters.h"

#include <numeric>

#include "base/integers.h"

namespace snugc {

int64_t window_taps(const Sliding& sliding) { return int64_t{sliding.window.y.size} * sliding.window.x.size; }

int64_t filter_depth(const ConvLayer& layer) {
  return window_taps(layer) * (layer.input.channels / layer.groups);
}

int32_t bias_for_stored_inputs(const ConvLayer& layer, int64_t channel, std::span<const int8_t> filter) {
  const int64_t total = std::accumulate(filter.begin(), filter.end(), int64_t{0});
  return static_cast<int32_t>(layer.bias[channel] - total * layer.input_zero_point);
}

Constant padding_constant(const Products& products, int64_t bytes) {
  std::vector<uint8_t> zero_point =
      owned_constant(std::vector{products.input_zero_point}).elements<uint8_t>();
  zero_point.resize(products.value_bytes());
  return in_words(filled_constant(bytes, zero_point), products.value_bytes());
}

ConvLayer as_ordinary_conv(ConvLayer depthwise) {
  const int64_t taps = window_taps(depthwise);
  const int64_t channels = depthwise.output.channels;
  depthwise.weights =
      piecewise_constant("transpose(" + depthwise.weights.description() + ")", channels, taps,
                         [source = depthwise.weights, channels](int64_t channel, std::span<uint8_t> out) {
                           for (int64_t tap = 0; tap < std::ssize(out); ++tap)
                             source.read(tap * channels + channel, out.subspan(tap, 1));
                         });
  depthwise.kind = ConvLayer::Kind::ordinary;
  return depthwise;
}

int64_t unpadded_outputs(const WindowAxis& axis, int input_extent, int output_extent) {
  const Range inside = {ceil_div(axis.pad, axis.stride),
                        floor_div(int64_t{input_extent} + axis.pad - axis.span(), axis.stride) + 1};
  return intersection(inside, {0, output_extent}).size();
}

double inside_taps(const WindowAxis& axis, int input_extent, int output_extent) {
  const int64_t padded = output_extent - unpadded_outputs(axis, input_extent, output_extent);
  return axis.size - static_cast<double>(padded) * (axis.size + 1) / 4 / output_extent;
}

}  // namespace snugc
