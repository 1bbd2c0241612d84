// The kernels of runtime/zdnn: portable C that reads stickified weights where they lie. Reading the weights
// of any throws Fault::invalid at a NaN, and names its tensor.
#pragma once

#include <vector>

#include "kernels/backend.h"

namespace snugc::zdnn {

extern const Backend backend;

// The inputs of a node that it stickifies, in the order that they are stored.
std::vector<int> stickified_inputs(const Graph& graph, const Node& node);

}  // namespace snugc::zdnn
