#pragma once

#include "program/kernel.h"

namespace snugc {

// The same kernel, with the parameters that retraining changes moved to the front of its weights: scales,
// zero points, multipliers and limits. A wrapper puts them back before each call.
Kernel with_learned_parameters(Kernel kernel);

}  // namespace snugc
