#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "plan/plan.h"
#include "planner/options.h"
#include "program/program.h"

namespace snugc {

// Schedules, places and allocates a list of candidates that does not depend on the budget, and picks
// one. If none fits the budget, the result is the smallest, for the caller to explain.
Plan plan_program(const Program& program, const PlanOptions& options);

// From the least RAM to the fastest plan. A budget of a point's size gives that point.
std::vector<FrontierPoint> plan_frontier(const Program& program, const PlanOptions& options);

// Unless a point of the same size is as fast. Those that the plan beats in both figures go.
void add_point(std::vector<FrontierPoint>& frontier, const Program& program, const Plan& plan);

// The most bytes alive when operators run one at a time on whole tensors.
int64_t layerwise_bytes(const Program& program, const PlanOptions& options);

// The fewest bytes alive at once in any plan found that repeats no arithmetic.
int64_t least_live_bytes(const Program& program, const PlanOptions& options);

// The allocator's problem for a plan, as CSV: a line for each piece of each rigid group.
std::string buffers_text(const Program& program, const Plan& plan);

}  // namespace snugc
