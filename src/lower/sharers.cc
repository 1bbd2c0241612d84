#include "lower/sharers.h"

#include <algorithm>
#include <map>

#include "ops/samples.h"

namespace snugc {
namespace {

// Less is not worth a second task.
constexpr int64_t least_weights_bytes = 512;

bool have_equal_constants(const Graph& graph, const Node& a, const Node& b) {
  const auto is_same = [&](TensorId x, TensorId y) {
    return graph.tensors[x].quantization == graph.tensors[y].quantization;
  };
  return std::ranges::equal(a.inputs, b.inputs, is_same) && is_same(a.outputs[0], b.outputs[0]) &&
         (a.inputs.size() < 3 || a.inputs[2] == b.inputs[2]);
}

}  // namespace

std::set<NodeId> find_sharers(const Graph& graph) {
  std::map<std::pair<Shape, std::vector<uint8_t>>, std::vector<NodeId>> by_weights;
  for (const NodeId id : graph.nodes.ids()) {
    const Node& node = graph.nodes[id];
    if (!std::holds_alternative<Dense>(node.op)) continue;
    const Tensor& weights = graph.input(node, 1);
    if (!weights.constant || weights.size_bytes() < least_weights_bytes) continue;
    if (const std::optional<std::vector<uint8_t>> sample = sample_of(*weights.constant))
      by_weights[{weights.shape, *sample}].push_back(id);
  }
  std::set<NodeId> sharers;
  for (const auto& entry : by_weights) {
    const std::vector<NodeId>& ids = entry.second;
    const auto differs = [&](NodeId id) {
      return !have_equal_constants(graph, graph.nodes[ids[0]], graph.nodes[id]);
    };
    if (std::ranges::any_of(ids, differs)) sharers.insert(ids.begin(), ids.end());
  }
  return sharers;
}

}  // namespace snugc
