// What is settled about memories before any search: which there are, and what the placer may not move.
#pragma once

#include "plan/plan.h"
#include "planner/options.h"
#include "program/program.h"

namespace snugc {

struct Home {
  MemoryId memory = arena_memory;  // which here stands for any writable one
  bool outlives_run = false;
};

struct Homes {
  IdVector<MemoryId, Memory> memories;
  IdVector<ValueId, Home> values;
};

Homes homes_of(const Program& program, const PlanOptions& options);

}  // namespace snugc
