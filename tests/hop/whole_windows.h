// What a sliding window must give: the model's outputs on each whole window.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/graph.h"
#include "ops/ops.h"

namespace snugc {

using Runs = std::vector<std::vector<Bytes>>;

// Enough to fill the window, and to move it on.
Runs random_hops(const Graph& windowed, uint64_t seed);

Runs on_whole_windows(const Graph& model, int axis, const Runs& hops);

// Floats may differ by 1e-4 of their size, or of 1.
void expect_equal(const Graph& model, const Runs& actual, const Runs& expected);

}  // namespace snugc
