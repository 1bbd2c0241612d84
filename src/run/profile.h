// What `snugc run --profile` prints: where a run's time went, beside what the planner expected.
#pragma once

#include <string>
#include <vector>

#include "run/executable.h"

namespace snugc {

bool has_modelled_cycles(const RunResult& run);

// Each task counts with its least time over `runs`, which are of one profiled executable.
std::string profile_text(const Compilation& model, const std::vector<RunResult>& runs);

}  // namespace snugc
