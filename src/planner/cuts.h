#pragma once

#include "planner/estimator.h"

namespace snugc {

// Divides a design into the cascades with the least peak. Among those, it keeps the other cascades
// low too, which leaves room for taller bands and for the allocator.
Design cut_into_cascades(Estimator& estimator, Design design);

}  // namespace snugc
