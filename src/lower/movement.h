#pragma once

#include "graph/graph.h"
#include "program/kernel.h"

namespace snugc {

// Whether the node turns one planar image, as in NCHW, into channels-last, row for row.
bool interleaves_planes(const Graph& graph, const Node& node);

Kernel copy_kernel(int64_t row_bytes);

}  // namespace snugc
