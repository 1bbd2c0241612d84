// Training often leaves channels that cannot change, or that nothing reads. They need not be computed.
//
// Tensors joined by operators that keep channels apart (depthwise convolutions, pools, adds) form a bundle,
// which keeps or loses each channel as one. Convolutions and dense layers lead from one bundle to another:
// they lose a row of weights with an output channel, and a column with an input channel. What a constant
// channel would have added goes into their bias.
#include <algorithm>
#include <numeric>

#include "base/integers.h"
#include "simplify/channel_ranges.h"
#include "simplify/passes.h"

namespace snugc {
namespace {

// The tuned kernels work on this many channels at a time, so fewer would be no faster.
constexpr int64_t channel_granule = 4;

using Mask = std::vector<bool>;

int64_t last_extent(const Tensor& tensor) { return tensor.shape.empty() ? 1 : tensor.shape.back(); }

// Whether each output channel depends on that channel of the inputs alone, by the same rule for all.
bool keeps_channels_apart(const Graph& graph, const Node& node) {
  const Tensor& output = graph.output(node);
  const auto is_like_output = [&](TensorId id) {
    const Tensor& input = graph.tensors[id];
    return !input.constant && !input.shape.empty() && !output.shape.empty() &&
           input.shape.back() == output.shape.back();
  };
  if (!std::ranges::all_of(node.inputs, is_like_output)) return false;
  if (const auto* mean = std::get_if<Mean>(&node.op))
    return std::ranges::count(mean->axes, std::ssize(graph.input(node).shape) - 1) == 0;
  return std::holds_alternative<Pool>(node.op) || std::holds_alternative<Unary>(node.op) ||
         std::holds_alternative<Binary>(node.op) || std::holds_alternative<Convert>(node.op) ||
         std::holds_alternative<Resize>(node.op) || std::holds_alternative<Reshape>(node.op) ||
         std::holds_alternative<Pad>(node.op);
}

// Which channels of each tensor are needed. A flattened image has its bundle's channels many times over.
class Bundles {
 public:
  explicit Bundles(const Graph& graph) : graph_(graph), masks_(graph.tensors.size()) {
    for (const TensorId id : graph.tensors.ids()) leaders_.add(id);
    std::vector<TensorId> fixed = graph.inputs;
    fixed.insert(fixed.end(), graph.outputs.begin(), graph.outputs.end());
    for (const State& state : graph.states) fixed.insert(fixed.end(), {state.before, state.after});
    for (const Node& node : graph.nodes) join_or_fix(node, fixed);
    for (const TensorId id : fixed) mask(id).assign(mask(id).size(), true);
  }

  Mask& mask(TensorId id) {
    const TensorId leader = leader_of(id);
    masks_[leader].resize(last_extent(graph_.tensors[leader]));
    return masks_[leader];
  }

  std::vector<int64_t> kept(TensorId id) {
    const Mask& needed = mask(id);
    std::vector<int64_t> channels;
    for (int64_t channel = 0; channel < last_extent(graph_.tensors[id]); ++channel) {
      if (needed[channel % needed.size()]) channels.push_back(channel);
    }
    return channels;
  }

 private:
  TensorId leader_of(TensorId id) {
    while (leaders_[id] != id) id = leaders_[id] = leaders_[leaders_[id]];
    return id;
  }

  int64_t period_of(TensorId id) { return last_extent(graph_.tensors[leader_of(id)]); }

  void join_or_fix(const Node& node, std::vector<TensorId>& fixed) {
    const std::optional<WeightGrid> grid = weight_grid(graph_, node);
    if (grid && !grid->is_depthwise) return;
    const TensorId output = node.outputs[0];
    const auto has_same_period = [&](TensorId id) { return period_of(id) == period_of(node.inputs[0]); };
    const bool flattens = std::holds_alternative<Reshape>(node.op) && !graph_.output(node).shape.empty() &&
                          last_extent(graph_.output(node)) % period_of(node.inputs[0]) == 0;
    if (grid || flattens) {
      leaders_[output] = leader_of(node.inputs[0]);
    } else if (keeps_channels_apart(graph_, node) && std::ranges::all_of(node.inputs, has_same_period)) {
      for (const TensorId id : node.inputs) leaders_[leader_of(id)] = leader_of(node.inputs[0]);
      leaders_[output] = leader_of(node.inputs[0]);
    } else {
      fixed.insert(fixed.end(), node.inputs.begin(), node.inputs.end());
      fixed.insert(fixed.end(), node.outputs.begin(), node.outputs.end());
    }
  }

  const Graph& graph_;
  IdVector<TensorId, TensorId> leaders_;
  IdVector<TensorId, Mask> masks_;
};

// Returns whether it added any.
bool fill_granules(Mask& mask) {
  const int64_t count = std::ranges::count(mask, true);
  const int64_t wanted =
      std::min<int64_t>(round_up(std::max<int64_t>(count, 1), channel_granule), std::ssize(mask));
  for (int64_t channel = 0, missing = wanted - count; missing > 0; ++channel) {
    missing -= mask[channel] ? 0 : 1;
    mask[channel] = true;
  }
  return wanted > count;
}

std::vector<int8_t> weight_row(const Graph& graph, const Node& node, const WeightGrid& grid, int64_t row) {
  const int64_t depth = grid.taps * grid.columns;
  return graph.input(node, 1).constant.value().elements<int8_t>(row * depth, depth);
}

// Marks the input channels that the needed rows read, but for those that a bias can stand in for.
bool need_columns(const Graph& graph, const Node& node, const WeightGrid& grid,
                  const std::vector<Clamp>& ranges, Bundles& bundles) {
  const std::vector<int64_t> rows = bundles.kept(node.outputs[0]);
  Mask& needed = bundles.mask(node.inputs[0]);
  std::vector<int64_t> open;
  for (int64_t column = 0; column < grid.columns; ++column) {
    const auto [least, most] = ranges[column];
    const bool folds =
        least == most && (!grid.reads_padding || least == graph.input(node).quantization.zero_point);
    if (!folds && !needed[column % needed.size()]) open.push_back(column);
  }
  bool changed = false;
  for (auto row = rows.begin(); row != rows.end() && !open.empty(); ++row) {
    const std::vector<int8_t> weights = weight_row(graph, node, grid, *row);
    std::erase_if(open, [&](int64_t column) {
      int64_t at = column;
      while (at < std::ssize(weights) && weights[at] == 0) at += grid.columns;
      if (at >= std::ssize(weights)) return false;
      needed[column % needed.size()] = true;
      return changed = true;
    });
  }
  return changed;
}

template <typename T>
std::vector<T> picked(const std::vector<T>& all, const std::vector<int64_t>& indices) {
  std::vector<T> some(indices.size());
  std::ranges::transform(indices, some.begin(), [&](int64_t index) { return all[index]; });
  return some;
}

Tensor narrowed_weights(Tensor weights, const WeightGrid& grid, const std::vector<int64_t>& channels,
                        const std::vector<int64_t>& columns) {
  const std::vector<int64_t> rows = grid.is_depthwise ? std::vector<int64_t>{0} : channels;
  weights.constant = piecewise_constant(
      "prune(" + weights.constant.value().description() + ")", std::ssize(rows),
      grid.taps * std::ssize(columns),
      [=, source = weights.constant.value()](int64_t row, std::span<uint8_t> out) {
        const int64_t depth = grid.taps * grid.columns;
        const std::vector<uint8_t> all = source.elements<uint8_t>(rows[row] * depth, depth);
        auto to = out.begin();
        for (int64_t first = 0; first < depth; first += grid.columns) {
          for (const int64_t column : columns) *to++ = all[first + column];
        }
      });
  weights.shape.front() = std::ssize(rows);
  weights.shape.back() = std::ssize(columns);
  std::vector<float>& scales = weights.quantization.scales;
  if (scales.size() > 1) scales = picked(scales, channels);
  return weights;
}

Tensor narrowed_bias(const Graph& graph, const Node& node, const WeightGrid& grid,
                     const std::vector<Clamp>& ranges, const std::vector<int64_t>& channels,
                     const std::vector<int64_t>& columns) {
  std::vector<int32_t> bias =
      node.inputs.size() > 2 ? picked(graph.input(node, 2).constant.value().elements<int32_t>(), channels)
                             : std::vector<int32_t>(channels.size());
  // A dropped column that is not constant has only zeros in these rows.
  std::vector<int64_t> values;
  values.reserve(ranges.size());
  for (const Clamp& range : ranges) values.push_back(range.min - graph.input(node).quantization.zero_point);
  for (const int64_t column : columns) values[column] = 0;
  for (size_t index = 0; index < channels.size() && !grid.is_depthwise; ++index) {
    const std::vector<int8_t> weights = weight_row(graph, node, grid, channels[index]);
    int64_t sum = bias[index];
    for (int64_t at = 0; at < std::ssize(weights); ++at) sum += weights[at] * values[at % grid.columns];
    bias[index] = static_cast<int32_t>(sum);
  }
  return {
      .name = node.name, .type = DType::int32, .shape = {std::ssize(bias)}, .constant = owned_constant(bias)};
}

}  // namespace

void prune_channels(Graph& graph) {
  const IdVector<TensorId, std::vector<Clamp>> ranges = channel_ranges(graph);
  const Graph whole = graph;
  Bundles bundles(whole);
  for (bool changed = true; changed;) {
    changed = false;
    for (int index = whole.nodes.size(); index-- > 0;) {
      const Node& node = whole.nodes[NodeId{index}];
      const std::optional<WeightGrid> grid = weight_grid(whole, node);
      if (!grid || grid->is_depthwise) continue;
      changed |= fill_granules(bundles.mask(node.outputs[0]));
      changed |= need_columns(whole, node, *grid, ranges[node.inputs[0]], bundles);
    }
  }

  IdVector<TensorId, std::optional<TensorId>> narrowed(whole.tensors.size());
  for (Node& node : graph.nodes) {
    const Node original = node;
    const std::vector<int64_t> channels = bundles.kept(node.outputs[0]);
    if (Tensor output = whole.output(node); std::ssize(channels) < last_extent(output)) {
      output.shape.back() = std::ssize(channels);
      narrowed[node.outputs[0]] = graph.tensors.add(std::move(output));
    }
    for (std::vector<TensorId>* ids : {&node.inputs, &node.outputs}) {
      for (TensorId& id : *ids) id = narrowed[id].value_or(id);
    }
    const std::optional<WeightGrid> grid = weight_grid(whole, original);
    if (!grid || (node.inputs == original.inputs && node.outputs == original.outputs)) continue;
    const std::vector<int64_t> columns = bundles.kept(original.inputs[0]);
    node.inputs = {node.inputs[0],
                   graph.tensors.add(narrowed_weights(whole.input(original, 1), *grid, channels, columns)),
                   graph.tensors.add(
                       narrowed_bias(whole, original, *grid, ranges[original.inputs[0]], channels, columns))};
  }
}

}  // namespace snugc
