// Kernels that are a formula inside loops, written out for the types that a layer has.
#pragma once

#include <string>

#include "kernels/layers.h"

namespace snugc::portable {

// For a fold of no int8 kind.
Kernel typed_fold_kernel(const FoldLayer& layer);

// The function snug_NAME of runtime/typed/NAME.c.
Kernel typed_file_kernel(const std::string& name, Fields parameters, Work row, Constant weights = {});

}  // namespace snugc::portable
