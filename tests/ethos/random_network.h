#pragma once

#include <cstdint>

#include "graph/graph.h"

namespace snugc {

// Images through a few int8 operators of the kinds that an NPU runs, with branches. Channels fill whole
// bricks about half of the time.
Graph random_npu_network(uint64_t seed);

}  // namespace snugc
