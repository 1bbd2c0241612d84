// The choice of a plan for a target with an NPU.
//
// The search counts the bytes alive, but tall rigid bands leave gaps that it cannot foresee. So the allocator
// has the last word: each cascade that it cannot fit gets a lower cap and a price on tall windows, and the
// search runs again.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "planner/search.h"
#include "planner/stripes.h"

namespace snugc {

class NpuPlanner {
 public:
  NpuPlanner(const Program& program, const PlanOptions& options);

  // For the goal or the budget of the options. If nothing fits, the smallest, for the caller to explain.
  Plan plan();
  Plan least();
  // The fastest plan found whose SRAM needs no more than this.
  std::optional<Plan> fastest_within(int64_t room_bytes);

 private:
  Candidate candidate_within(const StripeLimits& limits);
  Plan tiled(const Candidate& candidate, int64_t room_bytes) const;
  Plan allocated(Plan plan, int64_t room_bytes, bool must_fit) const;
  void blame(StripeLimits& limits, const Plan& tiled_plan, const Plan& plan, int64_t room_bytes) const;
  void tighten(StripeLimits& limits, const Plan& plan, const Cascade& cascade, int64_t cap_bytes) const;
  std::vector<Plan> approach(int64_t room_bytes, bool must_fit);

  const Program& program_;
  const PlanOptions& options_;
  Homes homes_;
  Search search_;
  std::vector<std::vector<Striper>> stripers_;  // for each section, one for each choice of makers
  int64_t least_peak_bytes_ = 0;
};

}  // namespace snugc
