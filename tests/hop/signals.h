#pragma once

#include <cstdint>

#include "graph/graph.h"

namespace snugc {

// A model over a window of time, and a hop that suits its strides.
struct WindowedModel {
  Graph graph;
  int64_t hop_rows = 1;
};

// Signals and images, in int8 and float, with time along any axis, branches, padding of every kind, and
// layers that see the whole window.
WindowedModel random_windowed_model(uint64_t seed);

}  // namespace snugc
