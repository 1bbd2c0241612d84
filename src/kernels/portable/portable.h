// What the kernels in plain C have in common. Their costs are instruction counts on a Cortex-M4.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/layers.h"
#include "program/kernel.h"

namespace snugc {

// The function snug_NAME of runtime/portable/NAME.c.
Kernel portable_kernel(const std::string& name, Fields parameters, int64_t row_cycles, Constant weights = {});

// The initialiser of a snug_limits.
std::string limits_initializer(int32_t zero_point, Clamp clamp);

// What snug_finish_channel() reads.
Constant channel_records(const std::vector<int32_t>& bias, const std::vector<Multiplier>& multipliers);

// `records` has a channel record for each sum of a row, or one for them all.
Kernel rescale_sums_kernel(int64_t row_sums, const Constant& records, int32_t zero_point, Clamp clamp);

Kernel portable_transposed_conv(const ConvLayer& layer);

}  // namespace snugc
