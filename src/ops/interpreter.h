// The reference executor. It needs no plan: every tensor is whole, in memory of its own.
#pragma once

#include <functional>
#include <vector>

#include "graph/graph.h"
#include "ops/ops.h"

namespace snugc {

using TensorObserver = std::function<void(TensorId, const Bytes&)>;

// Returns the graph's outputs. `observe` sees each tensor that a node writes, in order.
std::vector<Bytes> interpret(const Graph& graph, const std::vector<Bytes>& inputs,
                             const TensorObserver& observe = {});

}  // namespace snugc
