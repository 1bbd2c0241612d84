// The sizes and integer constants of Recurrent and Svdf, for the interpreter and for lowering.
// All take a node that has passed check_node().
#pragma once

#include <cstdint>

#include "graph/graph.h"

namespace snugc {

struct RecurrentSize {
  int64_t steps, batch, inputs, units, gates;
};
RecurrentSize recurrent_size(const Graph& graph, const Node& node);

}  // namespace snugc
