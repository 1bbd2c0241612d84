#pragma once

#include <vector>

#include "kernels/kernel_set.h"

namespace snugc {

// The candidates for a transposed convolution; see runtime/common/phases.h.
std::vector<Kernel> transposed_conv_kernels(const KernelSet& tuned, const ConvLayer& layer);

}  // namespace snugc
