// The kernels for RISC-V's vectors of integers, of any length.
#pragma once

#include "kernels/backend.h"

namespace snugc::rvv {

extern const Backend backend;

}  // namespace snugc::rvv
