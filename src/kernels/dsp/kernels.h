// The candidates for each kind of layer on Armv7E-M. Their costs are instructions: exact for the
// assembly, and fitted to GCC 12 at -O2 for the C around it.
#pragma once

#include <vector>

#include "kernels/dsp/packing.h"
#include "kernels/layers.h"
#include "program/kernel.h"

namespace snugc::dsp {

std::vector<Kernel> conv_kernels(const ConvLayer& layer);
std::vector<Kernel> depthwise_kernels(const ConvLayer& layer);
std::vector<Kernel> partial_dense_kernels(const PartialDenseLayer& layer);
std::vector<Kernel> binary_kernels(const BinaryLayer& layer);
std::vector<Kernel> pool_kernels(const PoolLayer& layer);
std::vector<Kernel> fold_kernels(const FoldLayer& layer);
std::vector<Kernel> finish_sums_kernels(const SumsLayer& layer);
std::vector<Kernel> lookup_kernels(const LookupLayer& layer);
std::vector<Kernel> quantize_kernels(const QuantizeLayer& layer);

// One of the candidates for a 1x1 convolution with one pixel to a row, and four or more inputs.
Kernel dense_kernel(const ConvLayer& layer, Pairing pairing, const Rescale& rescale);

}  // namespace snugc::dsp
