#pragma once

#include "graph/graph.h"
#include "kernels/layers.h"

namespace snugc {

// Describes a Conv, DepthwiseConv, TransposedConv or Dense node that runs as `sliding`.
ConvLayer conv_layer(const Graph& graph, const Node& node, const Sliding& sliding, Activation activation);

}  // namespace snugc
