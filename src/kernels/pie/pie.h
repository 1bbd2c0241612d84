// The ESP32-S3's vector instructions, which Espressif calls PIE, for int8.
//
// No chip has run these routines. So they keep to instructions whose model has run Espressif's own kernels to
// the right bytes, and nothing in them may saturate. harness/xtensa_model.c has those instructions.
//
// A vector's load ignores the low four bits of its address. Each kernel asks for aligned rows, but a caller's
// buffer or a stage's may not be, so each routine checks, and can join a vector from the two that it
// overlaps. It may thus read the rest of an aligned 16 bytes that hold some of a row.
#pragma once

#include "kernels/backend.h"

namespace snugc::pie {

extern const Backend backend;

constexpr int64_t vector_bytes = 16;
constexpr int64_t spare_padding_bytes = 128;  // see PatchLoop

Kernels conv_kernels(const ConvLayer& layer, const KernelLookup& lookup);
Kernels depthwise_kernels(const ConvLayer& layer, const KernelLookup& lookup);

Kernels kernels_for(const HistoryFilterLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const PartialDenseLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const BinaryLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const PoolLayer& layer, const KernelLookup& lookup);
Kernels kernels_for(const FoldLayer& layer, const KernelLookup& lookup);

// A plan's peak takes the leanest kernel that it is offered. So that is not offered beside one that is much
// quicker for a little more scratch, which an ESP32-S3 has to spare.
bool is_worth_its_scratch(const Kernel& roomy, const Kernel& lean, const KernelLookup& lookup);

// With aligned weights, and asking for rows at multiples of `row_bytes` if the lookup lets it.
Kernel aligned(Kernel kernel, int64_t row_bytes, const KernelLookup& lookup);

}  // namespace snugc::pie
