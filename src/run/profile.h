// What `snugc run --profile` prints: where a run's time went, beside what the planner expected.
#pragma once

#include <string>
#include <vector>

#include "run/executable.h"

namespace snugc {

bool has_modelled_cycles(const RunResult& run);

// Each task counts with its least time over `runs`, which are of one profiled executable.
std::string profile_text(const Compilation& model, const std::vector<RunResult>& runs);

// The same for a run on a real board, which counts cycles and no instructions.
std::string measured_profile_text(const Compilation& model, const RunResult& run);

}  // namespace snugc
