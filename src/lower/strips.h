// Column tiles. The first layers of a model can run on one vertical strip of the input after
// another, so that their rows are short. Neighbouring strips overlap, and the overlap is computed
// twice. It pays where the input is held whole anyway, and the strips' result is small.
#pragma once

#include <vector>

#include "graph/graph.h"

namespace snugc {

// Nodes that end by writing `result`, a tensor that the graph already computes without them.
struct StripedRegion {
  TensorId result{};
  std::vector<NodeId> nodes;
  std::vector<NodeId> originals;  // for each of `nodes`, the one that it does a part of
  bool recomputes = true;
};

// Appends the regions' nodes and tensors to the graph.
std::vector<StripedRegion> add_striped_regions(Graph& graph);

}  // namespace snugc
