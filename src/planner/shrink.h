#pragma once

#include <cstdint>

#include "planner/estimator.h"

namespace snugc {

// Swaps makers and kernels for leaner ones, the cheapest in time first, until the peak is at most
// `cap_bytes` or no swap helps. Without `recomputes`, no arithmetic is repeated.
Design shrink(Estimator& estimator, Design design, int64_t cap_bytes, bool recomputes);

// The same, with the cuts as they are.
Design press(Estimator& estimator, Design design, int64_t cap_bytes);

}  // namespace snugc
