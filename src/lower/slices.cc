#include "lower/slices.h"

#include "base/integers.h"
#include "base/text.h"
#include "ops/rewrite.h"

namespace snugc {
namespace {

// Every kernel's tile of channels divides this.
constexpr int64_t slice_channel_multiple = 16;
// With fewer uses of each weight, there is too little arithmetic to hide its load behind.
constexpr int64_t least_pixels = 16;
constexpr int64_t least_slices = 3;
constexpr int64_t most_slices = 64;

bool can_slice(const Graph& graph, const Node& node) {
  if (!std::holds_alternative<Conv>(node.op) && !std::holds_alternative<Dense>(node.op)) return false;
  const Tensor &weights = graph.input(node, 1), &output = graph.output(node);
  return weights.constant && !output.shape.empty() && output.shape.back() == weights.shape[0] &&
         graph.input(node).shape.back() == weights.shape.back() &&
         element_count(output.shape) / weights.shape[0] >= least_pixels;
}

// Of weights or a bias, whose `axis` counts output channels.
Tensor some_channels(const Tensor& whole, size_t axis, Range channels) {
  Tensor part = whole;
  part.shape[axis] = channels.size();
  const auto narrow = [&](auto& items) {
    if (items.size() > 1) items = {items.begin() + channels.first, items.begin() + channels.end};
  };
  narrow(part.quantization.scales);
  narrow(part.quantization.zero_points);
  Slice slice{std::vector<int64_t>(whole.shape.size()), std::vector<int64_t>(whole.shape.size(), 1)};
  slice.first[axis] = channels.first;
  return fold_tensors(slice, {whole}, part);
}

// Each of the layers reads the one before it. A second is depthwise.
StripedRegion sliced(Graph& graph, const std::vector<NodeId>& layers, int64_t slice_channels) {
  const Node last = graph.nodes[layers.back()];
  const Shape shape = graph.output(last).shape;
  StripedRegion region{.result = last.outputs[0], .recomputes = false};
  Node join{last.name, Concat{static_cast<int>(shape.size()) - 1}, {}, last.outputs};
  for (int64_t first = 0; first < shape.back(); first += slice_channels) {
    const Range channels = {first, std::min(first + slice_channels, shape.back())};
    TensorId latest = graph.nodes[layers[0]].inputs[0];
    for (const NodeId id : layers) {
      Node node = graph.nodes[id];
      node.inputs[0] = latest;
      for (size_t index = 1; index < node.inputs.size(); ++index) {
        const Tensor& whole = graph.tensors[node.inputs[index]];
        node.inputs[index] =
            graph.tensors.add(some_channels(whole, id == layers[0] ? 0 : whole.shape.size() - 1, channels));
      }
      Tensor part = graph.output(node);
      append(part.name, " (channels {}:{})", channels.first, channels.end);
      part.shape.back() = channels.size();
      node.name = part.name;
      node.outputs = {latest = graph.tensors.add(std::move(part))};
      region.nodes.push_back(graph.nodes.add(std::move(node)));
      region.originals.push_back(id);
    }
    join.inputs.push_back(latest);
  }
  region.nodes.push_back(graph.nodes.add(std::move(join)));
  region.originals.push_back(layers.back());
  return region;
}

// A depthwise layer can take each slice as it comes, so that the wide tensor between them is never whole.
// That helps if its own result can stay in the nearest memory.
std::optional<NodeId> depthwise_after(const Graph& graph, const std::vector<NodeId>& readers,
                                      const Node& node, int64_t slice_bytes) {
  constexpr int64_t most_result_slices = 5;
  if (readers.size() != 1 || is_result(graph, node.outputs[0])) return std::nullopt;
  const Node& reader = graph.nodes[readers[0]];
  const auto has_channels_last = [&](TensorId id) {
    const Shape& shape = graph.tensors[id].shape;
    return !shape.empty() && shape.back() == graph.output(node).shape.back();
  };
  return is_one_of<DepthwiseConv>(reader.op) && std::ranges::all_of(reader.inputs, has_channels_last) &&
                 graph.output(reader).size_bytes() <= most_result_slices * slice_bytes
             ? std::optional(readers[0])
             : std::nullopt;
}

}  // namespace

std::vector<StripedRegion> add_sliced_layers(Graph& graph, int node_count, int64_t slice_bytes) {
  if (slice_bytes == 0) return {};
  std::vector<StripedRegion> regions;
  IdVector<TensorId, std::vector<NodeId>> readers = find_readers(graph);
  for (std::vector<NodeId>& each : readers)
    std::erase_if(each, [&](NodeId id) { return index_of(id) >= node_count; });
  for (const NodeId id : IdRange<NodeId>{node_count}) {
    const Node& node = graph.nodes[id];
    if (!can_slice(graph, node)) continue;
    const int64_t channels = graph.input(node, 1).shape[0];
    const int64_t fitting = slice_bytes * channels / graph.input(node, 1).size_bytes();
    const int64_t slice_channels =
        std::max<int64_t>(fitting / slice_channel_multiple, 1) * slice_channel_multiple;
    const int64_t slices = ceil_div(channels, slice_channels);
    if (slices < least_slices || slices > most_slices) continue;
    const std::optional<NodeId> depthwise =
        depthwise_after(graph, readers[node.outputs[0]], node, slice_bytes);
    regions.push_back(sliced(graph, {id}, slice_channels));
    if (depthwise) regions.push_back(sliced(graph, {id, *depthwise}, slice_channels));
  }
  return regions;
}

}  // namespace snugc
