#pragma once

#include "graph/graph.h"

namespace snugc {

// A gather at the indices of a TopK becomes a TopK that keeps the items with their scores, so that they can
// arrive row by row and need never be whole.
void keep_items_with_scores(Graph& graph);

}  // namespace snugc
