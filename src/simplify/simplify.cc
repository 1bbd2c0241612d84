#include "simplify/simplify.h"

#include <algorithm>

#include "ops/rewrite.h"
#include "simplify/passes.h"

namespace snugc {
namespace {

void fold_constants(Graph& graph) {
  for (const Node& node : graph.nodes) {
    std::vector<Constant> inputs;
    for (const TensorId id : node.inputs) {
      if (const std::optional<Constant>& constant = graph.tensors[id].constant) inputs.push_back(*constant);
    }
    if (inputs.size() == node.inputs.size() && can_fold(node))
      graph.tensors[node.outputs[0]].constant = fold_node(graph, node, std::move(inputs));
  }
}

}  // namespace

void inherit_origins(Node& node, const Node& other) {
  for (const NodeId origin : other.origins) {
    if (std::ranges::count(node.origins, origin) == 0) node.origins.push_back(origin);
  }
}

Graph simplify(Graph graph) {
  for (const auto pass : {fold_constants, replace_identities, fold_pads, fuse_activations, prune_channels}) {
    pass(graph);
    drop_unused_nodes(graph);
  }
  return graph;
}

}  // namespace snugc
