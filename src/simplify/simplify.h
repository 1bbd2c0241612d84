#pragma once

#include "graph/graph.h"

namespace snugc {

// A graph with the same outputs, bit for bit, and less to do. An id that survives keeps its value.
// Afterwards every node leads to an output, and reads at least one tensor that is not constant.
// Without `uses_values`, other weights and quantisation would give a graph of the same form.
Graph simplify(Graph graph, bool uses_values = true);

// An NCHW output streams by rows only if the transpose to channels-first makes it, so that goes after any
// conversion. Takes a simplified graph.
void transpose_outputs_last(Graph& graph);

}  // namespace snugc
