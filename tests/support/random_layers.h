#pragma once

#include <cstdint>

#include "graph/graph.h"

namespace snugc {

// A short chain of convolutions, dense layers, products of matrices, pools and resizes. Seeds take turns at
// the arithmetics, and sizes fall below, at and above the kernels' tiles.
Graph random_layers(uint64_t seed);

}  // namespace snugc
