#pragma once

#include "graph/graph.h"

namespace snugc::zdnn {

// A simplified graph as these kernels compute it: its layers' float weights and biases are rounded to
// DLFLOAT16.
Graph with_rounded_weights(Graph graph);

}  // namespace snugc::zdnn
