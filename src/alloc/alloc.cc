// First fit gives a placement at once. Three searches then take turns to lower it, because each wins on
// different problems: the skyline on large ones, repair near a good placement, and the exact search on
// small ones with no room to spare.
#include "alloc/alloc.h"

#include <algorithm>

#include "alloc/exact.h"
#include "alloc/first_fit.h"
#include "alloc/problem.h"
#include "alloc/repair.h"
#include "alloc/search.h"
#include "alloc/skyline.h"

namespace snugc::alloc {
namespace {

// One skyline is part of the first placement, unless long lives make it far dearer than first fit.
constexpr int64_t first_skyline_steps_per_block = 500;

struct Contender {
  int64_t turn_steps = 0;  // its work so far, plus a handicap; the least goes next
  std::function<void(Best&, Effort&)> attempt;
};

void place_by_first_fit(const Problem& problem, Best& best) {
  for (const Order order : all_orders) {
    const auto offsets = first_fit(problem, sorted_items(problem, order), best.height_bytes() - 1);
    if (offsets) best.offer(*offsets);
    if (best.good_enough()) return;
  }
}

void search(const Problem& problem, const Options& options, Best& best) {
  SkylineSearch skyline(problem);
  Effort first_effort(first_skyline_steps_per_block * std::ssize(problem.blocks));
  skyline.attempt(best, first_effort);
  if (best.good_enough() || options.effort_steps <= 0) return;

  RepairSearch repair(problem);
  ExactSearch exact(problem);
  std::vector<Contender> contenders = {
      {0, std::bind_front(&SkylineSearch::attempt, &skyline)},
      {10 * first_effort.spent(), std::bind_front(&RepairSearch::attempt, &repair)}};
  if (problem.blocks.size() <= ExactSearch::most_blocks) {
    contenders.push_back({10 * exact.dive_steps(), std::bind_front(&ExactSearch::attempt, &exact)});
  }
  Effort effort(options.effort_steps, options.should_stop);
  while (!best.good_enough() && !effort.exhausted()) {
    Contender& next = *std::ranges::min_element(contenders, {}, &Contender::turn_steps);
    const int64_t start = effort.spent();
    next.attempt(best, effort);
    next.turn_steps += effort.spent() - start;
  }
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
