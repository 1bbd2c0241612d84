// Shortens a plan's tables. The allocator puts each band and each step's scratch wherever there is room, so
// every one of them must be listed. If a task's scratch stays in one place, its steps repeat. If a value's
// bands go round a ring, so do their offsets. Each costs some RAM.
#pragma once

#include "plan/plan.h"
#include "planner/options.h"

namespace snugc {

// The same steps, at offsets that repeat, if that saves enough flash and fits.
Plan with_short_tables(const Program& program, Plan plan, const PlanOptions& options);

}  // namespace snugc
