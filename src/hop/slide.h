#pragma once

#include "graph/graph.h"

namespace snugc {

// Turns a simplified graph with a window, in its plain form, into one that keeps rows of its layers from run
// to run, and makes only the others. A kept byte must save `byte_price` multiply-accumulates. Integers keep
// every bit. Throws Fault::invalid if the hop does not suit the strides.
Graph slide_layers(Graph graph, double byte_price);

}  // namespace snugc
