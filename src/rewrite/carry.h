#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"

namespace snugc {

// Turns each output and input that an "OUT:IN" names, by name or by index, into a state that starts as
// zeros. Indices count the model's inputs and outputs as it has them; those that are left close up.
Graph carry_states(Graph graph, const std::vector<std::string>& pairs);

// Real zeros throughout, whatever the tensor's zero point.
Constant zeros_like(const Tensor& tensor);

}  // namespace snugc
