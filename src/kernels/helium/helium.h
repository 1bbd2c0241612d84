// The kernels for Armv8.1-M with the M-profile Vector Extension.
#pragma once

#include "kernels/backend.h"

namespace snugc::helium {

extern const Backend backend;       // int8, in assembly
extern const Backend backend_in_c;  // floats and copies, by intrinsics

Kernels kernels_for(const ConvLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const PartialDenseLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const BinaryLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const PoolLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const FoldLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const SumsLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const QuotientLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const LookupLayer& layer, const KernelLookup& lookup);

// For int8.
Kernels conv_kernels(const ConvLayer& layer, const Prices& prices);
Kernels depthwise_kernels(const ConvLayer& layer, const Prices& prices);

}  // namespace snugc::helium
