#pragma once

#include "plan/plan.h"
#include "planner/place.h"
#include "planner/search.h"

namespace snugc {

// Writes a candidate out as steps and buffers. The offsets are still to be found.
Plan schedule(const Program& program, const Placement& placement, const Search& search,
              const Candidate& candidate);

}  // namespace snugc
