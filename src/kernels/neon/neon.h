// The kernels for 64-bit Arm. One file of C serves builds with and without the dot-product instructions.
#pragma once

#include "kernels/backend.h"

namespace snugc::neon {

extern const Backend backend;

}  // namespace snugc::neon
