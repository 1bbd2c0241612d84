// The kernels of runtime/floats: layers whose sums are floats. Their drivers are the same on every CPU, and
// its FloatUnit chooses the tile functions. None reads a constant.
#pragma once

#include "kernels/backend.h"
#include "ops/recurrent.h"

namespace snugc::portable {

Kernel float_kernel(const ConvLayer& layer, const KernelLookup& lookup);
Kernel float_kernel(const DenseRowsLayer& layer, const KernelLookup& lookup);
Kernel float_kernel(const PoolLayer& layer, const KernelLookup& lookup);      // a maximum or an average
Kernels float_kernels(const MatMulLayer& layer, const KernelLookup& lookup);  // none, for a few rare ones
Kernels float_kernels(const RecurrentLayer& layer, const KernelLookup& lookup);

// Without weights, and without a way to find its gates.
Kernel bare_recurrent_kernel(const RecurrentLayer& layer, int64_t chunk_units);

// Of the CPU's vectors, as runtime/typed/lanes.h has them.
int float_lanes(const KernelLookup& lookup);

// Of compiled C on one such vector. `divisions` are among the instructions.
Work lane_work(const KernelLookup& lookup, int64_t instructions, int64_t divisions = 0);

// Of the functions in runtime/typed/exp.h.
constexpr int64_t exp_instructions = 20;
constexpr int64_t squash_instructions = 28;

}  // namespace snugc::portable
