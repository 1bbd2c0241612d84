#pragma once

#include "graph/graph.h"

namespace snugc {

// Whether the node turns one planar image, as in NCHW, into channels-last, row for row.
bool interleaves_planes(const Graph& graph, const Node& node);

}  // namespace snugc
