// The kernels of runtime/linear: sums of products in every arithmetic but plain int8, and pools and resizes.
// Each is written once for floats, and renamed here for another type. None reads a constant.
#pragma once

#include <string>

#include "kernels/backend.h"

namespace snugc::portable {

// Of integers.
Kernel linear_kernel(const ConvLayer& layer);
Kernel linear_kernel(const DenseRowsLayer& layer);

// Each group's output channels, in panels that are [depth, width].
struct PanelLayout {
  int64_t group_outputs, width, weight_bytes;
  bool pads_last;  // else the last panel of a group may be narrower
};
Constant packed_panels(const ConvLayer& layer, const PanelLayout& layout);

// The function snug_TYPE_FUNCTION of runtime/linear/f32_FILE.c. It is given `range` after `parameters`.
Kernel typed_kernel(DType type, const std::string& file, const std::string& function, Fields parameters,
                    const OutputLimits& limits, Work row, Constant weights = {});

// runtime/FOLDER/MODEL_FILE, with `name` wherever it has `model`, and likewise what it includes. In the place
// of FOLDER/MODEL itself comes FOLDER/NAME.
SourceRef instance_of(const std::string& model, const std::string& file, const std::string& name,
                      const std::string& folder = "linear");

}  // namespace snugc::portable
