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

// Of weights or a bias, whose first axis counts output channels.
Tensor some_channels(const Tensor& whole, Range channels) {
  Tensor part = whole;
  part.shape[0] = channels.size();
  const auto narrow = [&](auto& items) {
    if (items.size() > 1) items = {items.begin() + channels.first, items.begin() + channels.end};
  };
  narrow(part.quantization.scales);
  narrow(part.quantization.zero_points);
  Slice slice{std::vector<int64_t>(whole.shape.size()), std::vector<int64_t>(whole.shape.size(), 1)};
  slice.first[0] = channels.first;
  return fold_tensors(slice, {whole}, part);
}

StripedRegion sliced(Graph& graph, NodeId id, int64_t slice_channels) {
  const Node whole = graph.nodes[id];
  const Tensor output = graph.output(whole);
  StripedRegion region{.result = whole.outputs[0], .recomputes = false};
  Node join{whole.name, Concat{static_cast<int>(output.shape.size()) - 1}, {}, whole.outputs};
  for (int64_t first = 0; first < output.shape.back(); first += slice_channels) {
    const Range channels = {first, std::min(first + slice_channels, output.shape.back())};
    Node node = whole;
    for (size_t index = 1; index < node.inputs.size(); ++index)
      node.inputs[index] = graph.tensors.add(some_channels(graph.tensors[node.inputs[index]], channels));
    Tensor part = output;
    append(part.name, " (channels {}:{})", channels.first, channels.end);
    part.shape.back() = channels.size();
    node.name = part.name;
    node.outputs = {join.inputs.emplace_back(graph.tensors.add(std::move(part)))};
    region.nodes.push_back(graph.nodes.add(std::move(node)));
  }
  region.nodes.push_back(graph.nodes.add(std::move(join)));
  region.originals.assign(region.nodes.size(), id);
  return region;
}

}  // namespace

std::vector<StripedRegion> add_sliced_layers(Graph& graph, int node_count, int64_t slice_bytes) {
  std::vector<StripedRegion> regions;
  for (const NodeId id : IdRange<NodeId>{slice_bytes > 0 ? node_count : 0}) {
    const Node& node = graph.nodes[id];
    if (!can_slice(graph, node)) continue;
    const int64_t channels = graph.input(node, 1).shape[0];
    const int64_t fitting = slice_bytes * channels / graph.input(node, 1).size_bytes();
    const int64_t slice_channels =
        std::max<int64_t>(fitting / slice_channel_multiple, 1) * slice_channel_multiple;
    const int64_t slices = ceil_div(channels, slice_channels);
    if (slices >= least_slices && slices <= most_slices) regions.push_back(sliced(graph, id, slice_channels));
  }
  return regions;
}

}  // namespace snugc
