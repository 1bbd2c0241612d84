#include "alloc/portfolio.h"

#include <algorithm>

#include "alloc/exact.h"
#include "alloc/first_fit.h"
#include "alloc/mirror.h"
#include "alloc/repair.h"
#include "alloc/skyline.h"

namespace snugc::alloc {
namespace {

// One skyline is part of the first placement, unless long lives make it far dearer than first fit.
constexpr int64_t first_skyline_steps_per_block = 500;
constexpr int64_t most_share = 12;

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

}  // namespace

Portfolio::Portfolio(Problem problem, int64_t goal_bytes)
    : problem_(std::move(problem)), best_(problem_, goal_bytes) {
  place_by_first_fit(problem_, best_);
  if (best_.good_enough()) return;
  Effort effort(first_skyline_steps_per_block * std::ssize(problem_.blocks));
  if (SkylineSearch::suits(problem_)) {
    enter(std::bind_front(&SkylineSearch::attempt, SkylineSearch(problem_)), 0, 1);
    take_turn(effort);
  }
  // Repair needs a good placement to start from, and the exact search the time for several dives.
  if (RepairSearch::suits(problem_)) {
    enter(std::bind_front(&RepairSearch::attempt, RepairSearch(problem_)), 15 * effort.spent(), 2);
  }
  if (ExactSearch::suits(problem_)) {
    const ExactSearch exact(problem_);
    enter(std::bind_front(&ExactSearch::attempt, exact), 15 * exact.dive_steps(), 1);
    // The others reach their limits early, while this one keeps gaining with every dive it can afford.
    contenders_.back().steps_per_share = 1 + 20 * exact.dive_steps();
  }
}

void Portfolio::enter(Search search, int64_t handicap_steps, int64_t share) {
  contenders_.push_back({std::move(search), handicap_steps, share});
}

void Portfolio::take_turn(Effort& effort) {
  const auto next = std::ranges::min_element(contenders_, {}, &Contender::clock);
  const int64_t index = next - contenders_.begin();
  const int64_t start = effort.spent();
  const int64_t height_bytes = best_.height_bytes();
  next->search(best_, effort);
  if (best_.height_bytes() < height_bytes) leader_ = index;
  // A search with nothing left to try does no work, and must not keep the turn.
  const int64_t steps = effort.spent() == start ? 1'000'000 : effort.spent() - start;
  next->steps += steps;
  const int64_t share = std::min(next->share + next->steps / next->steps_per_share, most_share);
  next->clock += ceil_div(steps, share * (index == leader_ ? 2 : 1));
}

}  // namespace snugc::alloc
