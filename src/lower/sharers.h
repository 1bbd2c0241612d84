#pragma once

#include <set>

#include "graph/graph.h"

namespace snugc {

// The dense layers whose weights another has too, with other scales or another bias. A kernel packs those
// among the weights, so each layer would have a copy.
std::set<NodeId> find_sharers(const Graph& graph);

}  // namespace snugc
