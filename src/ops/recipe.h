#pragma once

#include <vector>

#include "graph/graph.h"

namespace snugc {

// The output of `node` as a recipe, given its inputs as recipes. Operators that move elements read only what
// they are asked for, and those that work element by element or row by row are evaluated in slabs. Any other
// is evaluated whole when it is read.
Constant recipe_for(const Graph& graph, const Node& node, std::vector<Constant> inputs);

}  // namespace snugc
