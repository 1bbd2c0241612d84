#pragma once

#include "graph/graph.h"

namespace snugc {

// ONNX states a quantised model as float operators between conversions. This makes int8 operators of them.
// What matches no pattern stays float.
//
// Every node has been checked, and the graph's inputs and outputs are set. Nodes that dequantise or move
// constants must not have been dropped yet: they say which integers a float constant stands for.
void make_integer(Graph& graph);

// The part of that which suits any model: a float layer takes int8 weights that are only dequantised for it
// as they are, in a quarter of the flash.
void keep_int8_weights(Graph& graph);

}  // namespace snugc
