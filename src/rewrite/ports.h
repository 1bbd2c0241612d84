// Gives a model the inputs and outputs that firmware has at hand: integers, channels last, a camera's lines.
#pragma once

#include "graph/graph.h"
#include "ops/ends.h"
#include "rewrite/port_options.h"

namespace snugc {

// A port that an option does not suit stays as it is. Throws Fault::invalid if that leaves the option none.
Graph with_ports(Graph graph, const PortOptions& options);

// The input becomes the integers that the model made of it.
void drop_conversion(Graph& graph, TensorId input, const PortConversion& conversion);

// `port` takes the place and the name of an input, which the operator now makes of it and of `constants`.
void put_before_input(Graph& graph, size_t index, Tensor port, Operator op,
                      const std::vector<TensorId>& constants = {});

// Of an input that has its channels first.
void put_channels_last(Graph& graph, size_t index);

}  // namespace snugc
