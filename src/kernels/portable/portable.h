// The kernels in plain C, which take every layer. Their work is the instructions of a Cortex-M4.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/backend.h"

namespace snugc::portable {

extern const Backend backend;
// The same, for a CPU that has no load of a signed byte.
extern const Backend backend_with_unsigned_weights;

Kernels kernels_for(const ConvLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const BlockLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const DenseRowsLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const PartialDenseLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const MatMulLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const RecurrentLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const SvdfLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const BinaryLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const BroadcastLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const SlopesLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const MapLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const LookupLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const QuantizeLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const DequantizeLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const QuantizePlanesLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const PoolLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const GlobalPoolLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const FoldLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const TotalsLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const SumsLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const QuotientLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const VectorLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const AxisLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const ResizeLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const ImageLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const CustomLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const ControlLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const ScanLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const FourierLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const FramesLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const SignalLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const BandedLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const TopKLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const SuppressionLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const CopyLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const SlideLayer& layer, const KernelLookup& lookup);
inline Kernels kernels_for(const HistoryFilterLayer& /*layer*/, const KernelLookup& /*lookup*/) { return {}; }
Kernels kernels_for(const StridedLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const ConcatRowsLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const ConcatRunsLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const PadLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const BorderLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const PickLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const ScatterLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const UpdateSliceLayer& layer, const KernelLookup& lookup);

Kernels conv_kernels(const ConvLayer& layer, const KernelLookup& lookup, bool has_unsigned_weights);

// Of a kernel that goes through its rows one by one.
std::function<Work(CallShape)> work_by_rows(Work row);

// The function snug_NAME of runtime/portable/NAME.c.
Kernel file_kernel(const std::string& name, Fields parameters, Work row, Constant weights = {});

// What snug_finish_channel() reads, and the instructions that it takes.
Constant channel_records(const std::vector<int64_t>& bias, const std::vector<Multiplier>& multipliers);
constexpr int64_t channel_record_bytes = 12;
constexpr int64_t finish_channel_instructions = 28;

// `records` has a channel record for each sum of a row, or one for them all.
Kernel rescale_sums_kernel(int64_t row_sums, const Constant& records, int32_t zero_point, Clamp clamp);

// For a transposed convolution of int8, undilated and in one group; see runtime/common/phases.h.
Kernels phase_kernels(const ConvLayer& layer, const KernelLookup& lookup, const Kernel& plain);

}  // namespace snugc::portable
