// How often a loop's body runs.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "graph/graph.h"

namespace snugc {

// `inputs` has the values of those of the loop's inputs that are constants. Nothing, if the count depends on
// any other, or takes long to work out.
std::optional<int64_t> count_turns(const While& loop, const std::vector<std::optional<Constant>>& inputs);

// The cost of all turns, or of one if their number is not known. It is at most `work_limit`.
int64_t over_turns(const While& loop, int64_t cost_of_turn);

bool has_uncounted_loop(const Graph& graph);

}  // namespace snugc
