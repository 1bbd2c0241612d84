// Which layers zDNN's calls can run, within the limits of the z16's NNPA. Later machines allow more.
#pragma once

#include <vector>

#include "graph/graph.h"

namespace snugc::zdnn {

// The inputs of a node that are stickified, in the order of its call's arguments. None, if no call runs it.
std::vector<int> stickified_inputs(const Graph& graph, const Node& node);

// The nodes that one call of zdnn_lstm() or zdnn_gru() runs: this one, or both directions, forward first.
std::vector<const Node*> directions_of(const Graph& graph, const Node& node);

}  // namespace snugc::zdnn
