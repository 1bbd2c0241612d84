#pragma once

#include <cstdint>

#include "graph/graph.h"

namespace snugc {

// Side by side: frames of a signal and their Fourier transforms, a layer with bands, and each step of a
// fixed-point front end.
Graph random_signals(uint64_t seed);

}  // namespace snugc
