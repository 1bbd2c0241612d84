// Weighs a convolution's kernels by their flash as well as their time.
#pragma once

#include "kernels/backend.h"

namespace snugc {

// The candidates that the lookup's Thrift leaves.
Kernels thrifty_kernels(const ConvLayer& layer, const KernelLookup& lookup);

}  // namespace snugc
