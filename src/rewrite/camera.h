#pragma once

#include "graph/graph.h"
#include "rewrite/port_options.h"

namespace snugc {

// The first input that is an image becomes a camera's frame, which a ConvertImage reads. Returns its index.
size_t add_camera(Graph& graph, const ImageOptions& options);

}  // namespace snugc
