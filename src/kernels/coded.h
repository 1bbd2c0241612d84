// Weights that are stored in half their bytes, and unpacked a slice of output channels at a time; see
// runtime/common/coded.h.
#pragma once

#include "graph/graph.h"
#include "kernels/backend.h"

namespace snugc {

// Whether they are int8 of at most 16 values, as int4 and small lookup tables give, or floats that are all
// float16.
bool has_half_size(const Constant& weights, bool are_floats);

// Whether the layer is also of a kind and a size that suit.
bool can_code_weights(const ConvLayer& layer);

// For slices of several sizes. There are none if the code would save nothing.
Kernels coded_kernels(const ConvLayer& layer, const KernelLookup& lookup);

bool has_coded_weights(const Kernel& kernel);

}  // namespace snugc
