#pragma once

#include <cstdint>

#include "graph/graph.h"
#include "support/graph_builder.h"

namespace snugc {

// A small, valid graph, as an importer might give it. Over a few hundred seeds they take in every operator,
// branches, several inputs and outputs, batches, ranks 0 to 5, constants, and float and uint8 ends.
Graph random_graph(uint64_t seed);

}  // namespace snugc
