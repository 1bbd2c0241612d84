// A model over a window of time, made to take only the window's new rows. This is the plain form, which says
// what the outputs must be: a state holds the input's earlier rows, and the whole model runs each time.
//
//   earlier ─┬─ concat ─┬─ slice ─ earlier, for the next run
//   new ─────┘          └─ the model
#pragma once

#include "graph/graph.h"

namespace snugc {

// Input 0 becomes its `hop_rows` newest rows. Throws Fault::invalid if it has fewer.
Graph with_window(Graph graph, int64_t hop_rows);

// Input 0 becomes its last `fresh` indices along an axis. Returns the state that holds the others, which
// starts as real zeros.
TensorId keep_earlier_input(Graph& graph, int axis, int64_t fresh);

// The axis and the rows of input 0, as they would be streamed. Those of a graph with a window are the
// window's.
SlidingWindow rows_of_input(const Graph& imported);

// They go before the graph's own, and each of all these is then its own origin.
void put_nodes_first(Graph& graph, std::vector<Node> nodes);

}  // namespace snugc
