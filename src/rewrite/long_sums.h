#pragma once

#include "graph/graph.h"

namespace snugc {

// Turns each float sum, mean and pool of very many values into nested sums of few, which do not drift.
void split_long_sums(Graph& graph);

}  // namespace snugc
