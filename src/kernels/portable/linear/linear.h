// The kernels of runtime/linear: sums of products in every arithmetic but plain int8, and pools and resizes.
// Each is written once for floats, and renamed here for another type. None reads a constant.
#pragma once

#include <string>

#include "kernels/backend.h"

namespace snugc::portable {

// `float_lanes` is the width of a vector register.
Kernel linear_kernel(const ConvLayer& layer, int float_lanes = 1);
Kernel linear_kernel(const DenseRowsLayer& layer, int float_lanes = 1);

// For a CPU whose vectors runtime/linear knows. None for a layer that would not use them.
Kernels float_vector_kernels(const Layer& layer, int float_lanes);

// The function snug_TYPE_FUNCTION of runtime/linear/f32_FILE.c. It is given `range` after `parameters`.
Kernel typed_kernel(DType type, const std::string& file, const std::string& function, Fields parameters,
                    const OutputLimits& limits, Work row, Constant weights = {});

// runtime/linear/MODEL_FILE, with `name` wherever it has `model`, and likewise what it includes. In the place
// of linear/MODEL itself comes linear/NAME.
SourceRef instance_of(const std::string& model, const std::string& file, const std::string& name);

}  // namespace snugc::portable
