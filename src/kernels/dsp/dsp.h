// The kernels for Armv7E-M, as in Cortex-M4. The instructions of their C are fitted to GCC 12 at -O2.
#pragma once

#include "kernels/backend.h"
#include "kernels/broadcast.h"
#include "kernels/dsp/packing.h"

namespace snugc::dsp {

extern const Backend backend;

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
Kernels kernels_for(const LookupLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const QuantizeLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const FourierLayer& layer, const KernelLookup& lookup);

// For int8.
Kernels conv_kernels(const ConvLayer& layer, const KernelLookup& lookup);
Kernels depthwise_kernels(const ConvLayer& layer, const KernelLookup& lookup);

// Of a depthwise convolution.
std::vector<WeightTotals> channel_totals(const ConvLayer& layer);

Kernels vector_sums_kernels(const Prices& prices, const FoldLayer& layer);
InnerLoop squares_loop(const Prices& prices, const SquaredDifference& layer);

// One of the candidates for a 1x1 convolution with one pixel to a row, and four or more inputs.
Kernel dense_kernel(const KernelLookup& lookup, const ConvLayer& layer, Pairing pairing,
                    const Rescale& rescale);
// More of them, if it is a plain 3x3 one.
Kernels winograd_kernels(const Prices& prices, const ConvLayer& layer, const Rescale& rescale);

}  // namespace snugc::dsp
