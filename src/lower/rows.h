// Rows as kernels see them.
#pragma once

#include "graph/graph.h"
#include "kernels/layers.h"
#include "ops/rows.h"

namespace snugc {

// Turned on end, if it streams along its width.
Sliding sliding_of(const Shape& input, const Shape& output, const Window& window);

}  // namespace snugc
