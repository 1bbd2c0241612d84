// The values of the runtime's common types.
#pragma once

#include "kernels/layers.h"
#include "program/parameter.h"

namespace snugc {

Parameter axis_parameter(const WindowAxis& axis, int input_extent, int output_extent);  // snug_axis
Parameter window_parameter(const Sliding& sliding);                                     // snug_window
Parameter walk_parameter(const Loops& loops, int array, int64_t start = 0);             // snug_walk
Parameter range_parameter(RealClamp range);                                             // snug_f32_range

// These are learned.
Parameter multiplier_parameter(Multiplier multiplier);        // snug_multiplier
Parameter limits_parameter(int32_t zero_point, Clamp clamp);  // snug_limits
Parameter range_parameter(Clamp clamp);                       // snug_integer_range

}  // namespace snugc
