// Float and hybrid layers whose numbers are all small multiples of a quarter. No sum of their products
// rounds, so every order of adding, fused or not, must give the interpreter's bits.
#pragma once

#include <vector>

#include "graph/graph.h"
#include "ops/ops.h"

namespace snugc {

Graph float_layers();
std::vector<Bytes> coarse_inputs(const Graph& graph);

}  // namespace snugc
