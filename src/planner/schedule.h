#pragma once

#include "plan/plan.h"
#include "planner/homes.h"
#include "planner/search.h"

namespace snugc {

// Writes a candidate out as steps and buffers. The memories, the waits and the offsets are still to be found.
Plan schedule(const Program& program, const Homes& homes, const Search& search, const Candidate& candidate);

}  // namespace snugc
