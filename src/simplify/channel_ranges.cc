#include "simplify/channel_ranges.h"

#include <algorithm>
#include <limits>

#include "ops/ops.h"
#include "ops/parameters.h"
#include "ops/rewrite.h"
#include "ops/windows.h"

namespace snugc {
namespace {

using Ranges = std::vector<Clamp>;

Clamp including(Clamp range, int32_t value) {
  return {std::min(range.min, value), std::max(range.max, value)};
}

Clamp clamped(int64_t least, int64_t most, Clamp limits) {
  const auto clamp = [&](int64_t value) {
    return static_cast<int32_t>(std::clamp<int64_t>(value, limits.min, limits.max));
  };
  return {clamp(least), clamp(most)};
}

// Rescaling never falls as the sum rises, unless something wraps.
Clamp rescaled(int64_t least_sum, int64_t most_sum, Multiplier multiplier, int64_t zero_point, Clamp limits) {
  const int64_t largest = std::numeric_limits<int32_t>::max() >> std::max(multiplier.exponent, 0);
  if (least_sum < -largest || most_sum > largest) return limits;
  return clamped(zero_point + rescale(static_cast<int32_t>(least_sum), multiplier),
                 zero_point + rescale(static_cast<int32_t>(most_sum), multiplier), limits);
}

Ranges through_weights(const Graph& graph, const Node& node, const WeightGrid& grid, Ranges inputs) {
  const int32_t zero_point = graph.input(node).quantization.zero_point;
  for (Clamp& range : inputs) {
    if (grid.reads_padding) range = including(range, zero_point);
    range = {range.min - zero_point, range.max - zero_point};
  }
  const std::vector<Multiplier> multipliers = channel_multipliers(graph, node);
  std::vector<int64_t> least(multipliers.size());
  if (node.inputs.size() > 2)
    std::ranges::copy(graph.input(node, 2).constant.value().elements<int32_t>(), least.begin());
  std::vector<int64_t> most = least;
  const int64_t depth = grid.taps * grid.columns;
  for (int64_t row = 0; row < grid.rows; ++row) {
    const std::vector<int8_t> weights =
        graph.input(node, 1).constant.value().elements<int8_t>(row * depth, depth);
    for (int64_t first = 0; first < depth; first += grid.columns) {
      for (int64_t column = 0; column < grid.columns; ++column) {
        const int64_t weight = weights[first + column], channel = grid.is_depthwise ? column : row;
        least[channel] += std::min(weight * inputs[column].min, weight * inputs[column].max);
        most[channel] += std::max(weight * inputs[column].min, weight * inputs[column].max);
      }
    }
  }
  const Tensor& output = graph.output(node);
  Operator op = node.op;
  const Clamp limits = activation_clamp(*activation_of(op), output);
  Ranges ranges;
  for (size_t channel = 0; channel < multipliers.size(); ++channel) {
    ranges.push_back(rescaled(least[channel], most[channel], multipliers[channel],
                              output.quantization.zero_point, limits));
  }
  return ranges;
}

// Runs the node on one value for each channel. That says something where no input can take another.
Ranges through_function(const Graph& graph, const Node& node, const std::vector<Ranges>& inputs) {
  const auto channels = std::ssize(inputs[0]);
  Graph small;
  Node copy{.op = node.op};
  const auto add = [&](Tensor tensor) {
    tensor.shape = {channels};
    return small.tensors.add(std::move(tensor));
  };
  std::vector<Bytes> values(inputs.size());
  std::vector<const Bytes*> operands;
  for (int index = 0; index < std::ssize(inputs); ++index) {
    copy.inputs.push_back(add(graph.input(node, index)));
    for (const Clamp& range : inputs[index]) values[index].push_back(static_cast<uint8_t>(range.min));
    operands.push_back(&values[index]);
  }
  copy.outputs = {add(graph.output(node))};
  const Bytes results = evaluate(small, copy, operands)[0];
  Ranges ranges(channels);
  for (int64_t channel = 0; channel < channels; ++channel) {
    const auto is_fixed = [&](const Ranges& input) { return input[channel].min == input[channel].max; };
    const auto result = static_cast<int8_t>(results[channel]);
    if (std::ranges::all_of(inputs, is_fixed)) ranges[channel] = {result, result};
  }
  return ranges;
}

// Nothing where the node says nothing. Every input has as many ranges as the first.
Ranges through(const Graph& graph, const Node& node, const std::vector<Ranges>& inputs) {
  const Tensor& output = graph.output(node);
  const int last_axis = static_cast<int>(graph.input(node).shape.size()) - 1;
  Ranges ranges = inputs[0];
  if (std::holds_alternative<Reshape>(node.op) && output.shape.back() % std::ssize(ranges) == 0) {
    while (std::ssize(ranges) < output.shape.back())
      ranges.insert(ranges.end(), inputs[0].begin(), inputs[0].end());
    return ranges;
  }
  if (output.shape.back() != std::ssize(ranges)) return {};
  if (std::holds_alternative<Unary>(node.op) || std::holds_alternative<Convert>(node.op) ||
      std::holds_alternative<Binary>(node.op)) {
    return through_function(graph, node, inputs);
  }
  if (const auto* pool = std::get_if<Pool>(&node.op); pool != nullptr && pool->kind != Pool::Kind::l2) {
    for (Clamp& range : ranges)
      range = clamped(range.min, range.max, activation_clamp(pool->activation, output));
    return ranges;
  }
  if (const auto* mean = std::get_if<Mean>(&node.op);
      mean && std::ranges::count(mean->axes, last_axis) == 0) {
    const int64_t count = element_count(graph.input(node).shape) / element_count(output.shape);
    const int64_t zero_point = graph.input(node).quantization.zero_point;
    for (Clamp& range : ranges) {
      range = rescaled((range.min - zero_point) * count, (range.max - zero_point) * count,
                       mean_multiplier(graph, node), output.quantization.zero_point, {});
    }
    return ranges;
  }
  return std::holds_alternative<Resize>(node.op) ? ranges : Ranges();
}

}  // namespace

std::optional<WeightGrid> weight_grid(const Graph& graph, const Node& node) {
  const auto* conv = std::get_if<Conv>(&node.op);
  const auto* depthwise = std::get_if<DepthwiseConv>(&node.op);
  if (conv == nullptr && depthwise == nullptr && !std::holds_alternative<Dense>(node.op)) return std::nullopt;
  const Tensor &input = graph.input(node), &weights = graph.input(node, 1), &output = graph.output(node);
  if (input.type != DType::int8 || output.type != DType::int8 || weights.type != DType::int8 ||
      !weights.constant || weights.quantization.zero_point != 0 ||
      !weights.quantization.zero_points.empty() || input.shape.empty() ||
      input.shape.back() != weights.shape.back()) {
    return std::nullopt;
  }
  WeightGrid grid{
      .rows = weights.shape[0], .columns = weights.shape.back(), .is_depthwise = depthwise != nullptr};
  if (conv != nullptr || depthwise != nullptr) {
    const Window& window = conv != nullptr ? conv->window : depthwise->window;
    grid.taps = weights.shape[1] * weights.shape[2];
    grid.reads_padding = reaches_outside(window.y, input.shape[1], output.shape[1]) ||
                         reaches_outside(window.x, input.shape[2], output.shape[2]);
  }
  return grid;
}

IdVector<TensorId, std::vector<Clamp>> channel_ranges(const Graph& graph) {
  IdVector<TensorId, Ranges> ranges(graph.tensors.size());
  const auto has_channels = [&](TensorId id) {
    const Tensor& tensor = graph.tensors[id];
    return tensor.type == DType::int8 && tensor.quantization.scales.size() == 1 && !tensor.shape.empty();
  };
  const auto known = [&](TensorId id) -> const Ranges& {
    if (has_channels(id)) ranges[id].resize(graph.tensors[id].shape.back());
    return ranges[id];
  };
  for (const Node& node : graph.nodes) {
    const TensorId output = node.outputs[0];
    if (node.inputs.empty() || !has_channels(output)) continue;
    if (const std::optional<WeightGrid> grid = weight_grid(graph, node)) {
      ranges[output] = through_weights(graph, node, *grid, known(node.inputs[0]));
      continue;
    }
    const auto lacks_ranges = [&](TensorId id) {
      return ranges[id].empty() || ranges[id].size() != ranges[node.inputs[0]].size();
    };
    if (std::ranges::any_of(node.inputs, lacks_ranges)) continue;
    std::vector<Ranges> inputs;
    inputs.reserve(node.inputs.size());
    for (const TensorId id : node.inputs) inputs.push_back(ranges[id]);
    ranges[output] = through(graph, node, inputs);
  }
  return ranges;
}

}  // namespace snugc
