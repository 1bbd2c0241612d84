// Rewrites that find loops over time, which can then stream a step to a row with one copy of their weights.
#pragma once

#include "graph/graph.h"

namespace snugc {

// Takes each While whose turns are known, and that reads or writes a sequence at its counter.
void scan_loops(Graph& graph);

// Takes each run of equal steps that pass a state through one dense layer's weights.
void roll_unrolled_cells(Graph& graph);

}  // namespace snugc
