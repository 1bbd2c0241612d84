#include "simplify/simplify.h"

#include <algorithm>

#include "ops/rewrite.h"
#include "simplify/passes.h"

namespace snugc {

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
