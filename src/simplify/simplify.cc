#include "simplify/simplify.h"

#include <algorithm>

#include "ops/rewrite.h"
#include "simplify/passes.h"

namespace snugc {

std::optional<NodeId> only_reader(const Graph& graph, const Readers& readers, TensorId tensor) {
  if (readers[tensor].size() != 1 || is_result(graph, tensor)) return std::nullopt;
  return readers[tensor][0];
}

void inherit_origins(Node& node, const Node& other) {
  for (const NodeId origin : other.origins) {
    if (std::ranges::count(node.origins, origin) == 0) node.origins.push_back(origin);
  }
}

Graph simplify(Graph graph, bool uses_values) {
  for (const auto pass :
       {fold_constants, restore_dilations, replace_matmuls, centre_weights, transpose_back_first,
        merge_transposes, search_extremes_early, replace_identities, transpose_inputs_first, fold_transposes,
        fold_pads, fuse_activations, prune_channels, fuse_energies}) {
    if (!uses_values && (pass == centre_weights || pass == prune_channels)) continue;
    pass(graph);
    drop_unused_nodes(graph);
  }
  return graph;
}

}  // namespace snugc
