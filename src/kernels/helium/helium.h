// The kernels for Armv8.1-M with the M-profile Vector Extension.
// Their costs count instructions, as QEMU does, and not cycles.
#pragma once

#include <vector>

#include "kernels/layers.h"
#include "program/kernel.h"

namespace snugc::helium {

std::vector<Kernel> conv_kernels(const ConvLayer& layer);
std::vector<Kernel> depthwise_kernels(const ConvLayer& layer);
std::vector<Kernel> partial_dense_kernels(const PartialDenseLayer& layer);
std::vector<Kernel> binary_kernels(const BinaryLayer& layer);
std::vector<Kernel> pool_kernels(const PoolLayer& layer);
std::vector<Kernel> fold_kernels(const FoldLayer& layer);
std::vector<Kernel> finish_sums_kernels(const SumsLayer& layer);
std::vector<Kernel> lookup_kernels(const LookupLayer& layer);

}  // namespace snugc::helium
