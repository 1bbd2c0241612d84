// First fit gives a placement at once. Three searches then take turns to lower it, because each wins on
// different problems: the skyline on large ones, repair near a good placement, and the exact search on
// small ones with no room to spare.
#include "alloc/alloc.h"

#include <algorithm>

#include "alloc/exact.h"
#include "alloc/first_fit.h"
#include "alloc/mirror.h"
#include "alloc/problem.h"
#include "alloc/repair.h"
#include "alloc/search.h"
#include "alloc/skyline.h"

namespace snugc::alloc {
namespace {

// One skyline is part of the first placement, unless long lives make it far dearer than first fit.
constexpr int64_t first_skyline_steps_per_block = 500;

// The search that made the last gain gets this many times the work of each other.
constexpr int64_t leader_share = 2;

struct Contender {
  int64_t turn_steps = 0;  // grows with its work; the least goes next
  std::function<void(Best&, Effort&)> attempt;
};

void place_by_first_fit(const Problem& problem, Best& best) {
  const std::optional<Problem> mirror = mirror_of(problem);
  for (const Order order : all_orders) {
    if (const auto offsets = first_fit(problem, sorted_items(problem, order), best.height_bytes() - 1)) {
      best.offer(*offsets);
    }
    if (best.good_enough()) return;
    if (!mirror) continue;
    if (const auto offsets = first_fit(*mirror, sorted_items(*mirror, order), best.height_bytes() - 1)) {
      best.offer(turn_back(*mirror, *offsets));
    }
  }
}

void take_turns(std::vector<Contender> contenders, Best& best, Effort effort) {
  const Contender* leader = nullptr;
  while (!contenders.empty() && !best.good_enough() && !effort.exhausted()) {
    Contender& next = *std::ranges::min_element(contenders, {}, &Contender::turn_steps);
    const int64_t start = effort.spent();
    const int64_t height_bytes = best.height_bytes();
    next.attempt(best, effort);
    if (best.height_bytes() < height_bytes) leader = &next;
    next.turn_steps += (effort.spent() - start) * (&next == leader ? 1 : leader_share);
  }
}

void search(const Problem& problem, const Options& options, Best& best) {
  std::vector<Contender> contenders;
  Effort first_effort(first_skyline_steps_per_block * std::ssize(problem.blocks));
  if (SkylineSearch::suits(problem)) {
    contenders.push_back({0, std::bind_front(&SkylineSearch::attempt, SkylineSearch(problem))});
    contenders.back().attempt(best, first_effort);
  }
  if (best.good_enough() || options.effort_steps <= 0) return;

  // Repair needs a good placement to start from, and the exact search the time for several dives.
  if (RepairSearch::suits(problem)) {
    contenders.push_back(
        {20 * first_effort.spent(), std::bind_front(&RepairSearch::attempt, RepairSearch(problem))});
  }
  if (ExactSearch::suits(problem)) {
    const ExactSearch exact(problem);
    contenders.push_back({20 * exact.dive_steps(), std::bind_front(&ExactSearch::attempt, exact)});
  }
  take_turns(std::move(contenders), best, Effort(options.effort_steps, options.should_stop));
}

}  // namespace

Solution solve(const std::vector<Group>& groups, const Options& options) {
  const Problem problem = make_problem(groups);
  Best best(problem, options.goal_bytes);
  place_by_first_fit(problem, best);
  if (!best.good_enough()) search(problem, options, best);
  return {.offsets_bytes = best.offsets(),
          .height_bytes = best.height_bytes(),
          .proved_optimal = best.height_bytes() == best.lower_bound_bytes(),
          .lower_bound_bytes = best.lower_bound_bytes()};
}

}  // namespace snugc::alloc
