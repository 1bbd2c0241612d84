#include <algorithm>
#include <cmath>

#include "rewrite/quantized_passes.h"

namespace snugc::quantized {
namespace {

// For each output channel, the sum of its weights' magnitudes.
std::vector<double> weight_magnitudes(const Graph& graph, const Node& layer) {
  const Tensor& weights = graph.input(layer, 1);
  const bool is_depthwise = is_one_of<DepthwiseConv>(layer.op);
  const int64_t channels = is_depthwise ? weights.shape.back() : weights.shape.front();
  const int64_t run = is_depthwise ? channels : element_count(weights.shape) / channels;
  std::vector<double> totals(channels);
  for (int64_t line = 0; line < element_count(weights.shape) / run; ++line) {
    const std::vector<int8_t> values = weights.constant.value().elements<int8_t>(line * run, run);
    for (int64_t at = 0; at < run; ++at) totals[is_depthwise ? at : line] += std::abs(values[at]);
  }
  return totals;
}

}  // namespace

// Sums of 32 bits are faster, and their multiplier has 31 bits where that of the others has 15.
std::optional<Tensor> int16_bias(const Graph& graph, const Node& layer) {
  const Quantization &input = graph.input(layer).quantization, &weights = graph.input(layer, 1).quantization;
  if (!graph.input(layer, 1).constant) return std::nullopt;
  const std::vector<double> magnitudes = weight_magnitudes(graph, layer);
  const auto channels = std::ssize(magnitudes);
  const bool has_bias = layer.inputs.size() > 2;
  const std::vector<float> reals =
      has_bias ? graph.input(layer, 2).constant.value().elements<float>() : std::vector<float>(channels);
  std::vector<int64_t> values;
  bool fits_words = true;
  for (int64_t channel = 0; channel < channels; ++channel) {
    const double step = double{input.scale()} * weights.scale(channel);
    const double multiplier = step / graph.output(layer).quantization.scale();
    const double value = std::nearbyint(reals[channel] / step);
    const double largest = std::abs(value) + magnitudes[channel] * (0x1p15 + std::abs(input.zero_point));
    // Beyond these, a product with the multiplier or the result itself would wrap.
    if (std::isnan(largest) || largest >= 0x1p47 || largest * multiplier >= 0x1p30) return std::nullopt;
    fits_words = fits_words && largest < 0x1p31;
    values.push_back(static_cast<int64_t>(value));
  }
  const std::string name = has_bias ? graph.input(layer, 2).name : layer.name;
  if (!fits_words) return Tensor{name, DType::int64, {channels}, {}, owned_constant(values)};
  return Tensor{
      name, DType::int32, {channels}, {}, owned_constant(std::vector<int32_t>(values.begin(), values.end()))};
}

}  // namespace snugc::quantized
