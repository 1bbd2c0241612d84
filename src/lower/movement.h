#pragma once

#include "graph/graph.h"

namespace snugc {

// Whether the node turns one planar image or signal, as in NCHW, into channels-last, row for row.
bool interleaves_planes(const Graph& graph, const Node& node);

class Builder;

// For a conversion that reads planes, because the transpose before it left its work to it.
void write_quantized_planes(Builder& builder, const Convert& op);

// For a Pad that is not constant.
void lower_border(Builder& builder, const Pad& op);

}  // namespace snugc
