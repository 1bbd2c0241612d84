#pragma once

#include "plan/plan.h"
#include "planner/options.h"
#include "program/program.h"

namespace snugc {

struct Home {
  MemoryId memory = arena_memory;
  bool outlives_run = false;
};

struct Placement {
  IdVector<MemoryId, Memory> memories;
  IdVector<ValueId, Home> homes;
};

// Decides which memory holds each value.
Placement place(const Program& program, const PlanOptions& options);

}  // namespace snugc
