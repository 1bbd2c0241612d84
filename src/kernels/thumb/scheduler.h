// Orders straight-line code for one core, so that a kernel is written once for all of them. No register is
// renamed: a generator that wants work to overlap gives it different registers.
#pragma once

#include <vector>

#include "kernels/thumb/line.h"
#include "timing/pipeline.h"

namespace snugc::thumb {

// The order stays as it is unless another is faster. A block that `repeats` follows itself.
void schedule(timing::Core core, std::vector<Line>& block, bool repeats);

}  // namespace snugc::thumb
