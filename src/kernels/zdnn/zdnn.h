// The kernels of runtime/zdnn: portable C that reads stickified weights where they lie. Reading the weights
// of any throws Fault::invalid at a NaN, and names its tensor.
#pragma once

#include "kernels/backend.h"

namespace snugc::zdnn {

extern const Backend backend;

}  // namespace snugc::zdnn
