#pragma once

#include "graph/graph.h"

namespace snugc {

// An 8-bit tensor has 256 values, so whatever elementwise operators and scalar constants make of it is a
// table. Each such chain that ends in 8 bits again becomes one Lookup, or nothing if it changes no byte.
void make_lookups(Graph& graph);

}  // namespace snugc
