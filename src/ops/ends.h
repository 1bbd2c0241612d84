// What a model does to an input before it computes, and to an output afterwards.
#pragma once

#include <optional>
#include <vector>

#include "graph/graph.h"

namespace snugc {

// Between a port and its integers, elements are only moved.
struct PortConversion {
  Convert op;
  TensorId integers{};        // one such tensor, which has one scale
  std::vector<NodeId> moves;  // each after the one that it reads
};

// If all that reads the input converts it to integers, and in the same way.
std::optional<PortConversion> input_conversion(const Graph& graph, TensorId input);

// If the output is converted from integers.
std::optional<PortConversion> output_conversion(const Graph& graph, TensorId output);

// Whether the input is an image or a signal whose channels come directly after its batch.
bool has_channels_first(const Graph& graph, TensorId input);

std::optional<NodeId> writer_of(const Graph& graph, TensorId tensor);

}  // namespace snugc
