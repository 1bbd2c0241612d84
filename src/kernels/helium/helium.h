// The kernels for Armv8.1-M with the M-profile Vector Extension.
#pragma once

#include "kernels/backend.h"
#include "kernels/broadcast.h"

namespace snugc::helium {

extern const Backend backend;  // int8, in assembly

Kernels kernels_for(const ConvLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const PartialDenseLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const BinaryLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const BroadcastLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const MatMulLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const VectorLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const RecurrentLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const SvdfLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const HistoryFilterLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const PoolLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const FoldLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const SumsLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const QuotientLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const SlopesLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const ResizeLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const LookupLayer& layer, const KernelLookup& lookup);

Kernels vector_sums_kernels(const Prices& prices, const FoldLayer& layer);
InnerLoop squares_loop(const Prices& prices, const SquaredDifference& layer);

// For int8.
Kernels conv_kernels(const ConvLayer& layer, const Prices& prices);
Kernels depthwise_kernels(const ConvLayer& layer, const Prices& prices);
InnerLoop table_loop(const Prices& prices, const Constant& table);
InnerLoop extreme_loop(const Prices& prices, bool takes_maximum);

}  // namespace snugc::helium
