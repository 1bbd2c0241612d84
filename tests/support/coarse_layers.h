#pragma once

#include <cstdint>

#include "graph/graph.h"

namespace snugc {

// One or two wide layers whose weights half their bytes can hold. The seed picks, in turn: int4, a table of
// 16 values, the same with zero points, int4 under floats, int4 under int16, and float16.
Graph random_coarse_layers(uint64_t seed);
constexpr uint64_t coarse_layers_period = 6;

}  // namespace snugc
