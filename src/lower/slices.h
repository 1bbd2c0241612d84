// Slices of output channels. A layer whose weights are too many for the nearest memory can run as several
// narrow layers and a concatenation, so that one slice's weights load while the slice before it runs.
#pragma once

#include <cstdint>
#include <vector>

#include "lower/strips.h"

namespace snugc {

// Appends the regions' nodes and tensors to the graph. Each slice has about `slice_bytes` of weights.
std::vector<StripedRegion> add_sliced_layers(Graph& graph, int node_count, int64_t slice_bytes);

}  // namespace snugc
