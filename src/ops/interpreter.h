// The reference executor. It needs no plan: every tensor is whole, in memory of its own.
#pragma once

#include <functional>
#include <vector>

#include "graph/graph.h"
#include "ops/ops.h"

namespace snugc {

using TensorObserver = std::function<void(TensorId, Bytes&)>;

// The bytes of each of a graph's states, between two runs.
struct StateValues {
  std::vector<Bytes> values;
};
StateValues initial_states(const Graph& graph);

// Returns the graph's outputs, and leaves `states` as the next run needs them. `observe` sees each tensor
// that a node writes, in order, and may change it.
std::vector<Bytes> interpret(const Graph& graph, const std::vector<Bytes>& inputs, StateValues& states,
                             const TensorObserver& observe = {});

// The first run.
std::vector<Bytes> interpret(const Graph& graph, const std::vector<Bytes>& inputs,
                             const TensorObserver& observe = {});

// The outputs of consecutive runs, from the first.
std::vector<std::vector<Bytes>> interpret_each(const Graph& graph, std::vector<std::vector<Bytes>> runs);

}  // namespace snugc
