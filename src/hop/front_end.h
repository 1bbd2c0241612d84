// A front end is a model that turns samples into a network's input: all of it, or a frame's rows at a time.
#pragma once

#include <optional>

#include "graph/graph.h"

namespace snugc {

bool makes_whole_input(const Graph& front_end, const Graph& network);

// Input 0 becomes the front end's, for as many frames as the network's takes. With `frame_step`, it is only
// that many new samples of each, and the rest are state. Throws Fault::invalid if the two do not fit
// together.
Graph with_front_end(Graph network, Graph front_end, std::optional<int64_t> frame_step);

}  // namespace snugc
