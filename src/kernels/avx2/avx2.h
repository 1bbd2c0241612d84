// The kernels for x86-64. Each has a plain C path for every other host.
#pragma once

#include "kernels/backend.h"

namespace snugc::avx2 {

extern const Backend backend;

}  // namespace snugc::avx2
