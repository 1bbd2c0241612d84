#pragma once

#include "run/executable.h"

namespace snugc {

// The model's target, changed so that its estimate of this plan is `cycles`. `profile` tells how much of the
// error is the CPU's, and how much lies in the waits for memory.
Target corrected_target(const Compilation& model, const std::vector<TaskCost>& profile, int64_t cycles);

}  // namespace snugc
