// The choice of a plan for a target whose memories are several, or slow.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "planner/fit.h"
#include "planner/place.h"
#include "planner/shortlist.h"

namespace snugc {

class HierarchyPlanner {
 public:
  HierarchyPlanner(const Program& program, const PlanOptions& options);

  // For the goal or the budget of the options. If nothing fits, the smallest, for the caller to explain.
  Plan plan();
  // What the least budget that can be met gives. With several memories there is none: the nearest may be
  // empty.
  std::optional<Plan> least();

  // The fastest plan found whose nearest memory needs no more than this.
  std::optional<Plan> fastest_within(int64_t room_bytes);
  // The same for just this room and without addresses, so only what is alive at once has to fit.
  std::optional<Plan> unallocated_within(int64_t room_bytes);

 private:
  struct Trial {
    Candidate candidate;
    PlaceOptions placing;
    int64_t room_bytes = 0;  // what the nearest memory is meant to fit
    int retries = 0;
    int64_t cycles = 0;
    int64_t live_bytes = 0;  // the sum of the memories' peaks
  };
  struct Limits {
    int64_t near_bytes = 0;
    int64_t total_bytes = unlimited;
  };

  std::vector<int64_t> rungs(int64_t room_bytes);
  std::vector<std::vector<Fitter>>& fitters();
  Plan placed(const Trial& trial);
  void add_trial(std::vector<Trial>& trials, Trial trial);
  Trial trial_of(Candidate candidate, int64_t room_bytes) const;
  void add_fitted(std::vector<Trial>& trials, const std::vector<int64_t>& rooms_bytes);
  std::optional<Plan> best_of(std::vector<Trial> trials, Limits limits, int64_t beaten_cycles = unlimited);
  Plan improved(int index, const std::vector<int64_t>& rooms_bytes, int64_t room_bytes);
  std::optional<Plan> squeezed(int64_t room_bytes);
  std::optional<Plan> leanest();

  const Program& program_;
  const PlanOptions& options_;
  Shortlist list_;
  std::vector<int64_t> sizes_bytes_;          // of the writable memories
  std::vector<std::vector<Fitter>> fitters_;  // for each choice of makers, one for each section
};

}  // namespace snugc
