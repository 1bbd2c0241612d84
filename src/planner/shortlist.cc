#include "planner/shortlist.h"

#include <algorithm>

#include "planner/allocate.h"
#include "planner/place.h"
#include "planner/schedule.h"

namespace snugc {
namespace {

// Layer by layer is always among them, so that no choice is larger than it.
void add_exact_candidates(Shortlist& list, const std::vector<Candidate>& descent, int64_t limit_bytes) {
  list.add(list.search().climb(descent, limit_bytes));
  list.add({list.search().uniform(unlimited, false)});
}

}  // namespace

void Shortlist::add(const std::vector<Candidate>& candidates) {
  for (const Candidate& added : candidates) {
    const auto same = [&](const Entry& entry) { return entry.candidate.designs == added.designs; };
    if (std::ranges::none_of(entries_, same)) entries_.push_back({added});
  }
}

std::vector<int> Shortlist::fastest_first() const {
  std::vector<int> order;
  order.reserve(size());
  for (int index = 0; index < size(); ++index) order.push_back(index);
  std::ranges::stable_sort(
      order, {}, [&](int index) { return std::pair(candidate(index).cycles, candidate(index).peak_bytes); });
  return order;
}

std::optional<int> Shortlist::fastest_within(int64_t budget_bytes) {
  for (const int index : fastest_first()) {
    if (candidate(index).peak_bytes <= budget_bytes && arena_bytes(index) <= budget_bytes) return index;
  }
  return std::nullopt;
}

int Shortlist::smallest() {
  std::vector<int> order = fastest_first();
  std::ranges::stable_sort(order, {}, [&](int index) { return candidate(index).peak_bytes; });
  int best = order[0];
  for (const int index : order) {
    if (candidate(index).peak_bytes < arena_bytes(best) && arena_bytes(index) < arena_bytes(best))
      best = index;
  }
  return best;
}

Plan Shortlist::plan(int index) {
  const PlaceOptions all_near{.caps_bytes = std::vector<int64_t>(homes_.memories.size(), unlimited),
                              .buffers_weights = false};
  return allocate(program_, place(program_, schedule(program_, homes_, search_, candidate(index)), all_near),
                  solution(index));
}

const alloc::Solution& Shortlist::solution(int index) {
  Entry& entry = entries_[index];
  if (!entry.solution) {
    entry.solution = solve(packing_of(program_, schedule(program_, homes_, search_, entry.candidate)));
    // The estimate holds a value whole until its last reader, although some of its rows may have none.
    entry.candidate.peak_bytes = std::min(entry.candidate.peak_bytes, entry.solution->height_bytes);
  }
  return *entry.solution;
}

std::vector<Candidate> exact_descent(Search& search, const PlanOptions& options) {
  return search.descend(search.uniform(options.cascades ? 1 : unlimited, options.cascades), false);
}

void add_all_candidates(Shortlist& list, const PlanOptions& options, int64_t enough_bytes) {
  const std::vector<Candidate> descent = exact_descent(list.search(), options);
  add_exact_candidates(list, descent, unlimited);
  if (!list.offers_recomputation()) return;
  // Recomputing is for budgets that demand it: its candidates are never faster than the fastest.
  const int fastest = list.fastest_first()[0];
  if (list.candidate(fastest).peak_bytes <= enough_bytes && list.arena_bytes(fastest) <= enough_bytes) return;
  const std::vector<Candidate> leaner = list.search().descend(descent.front(), true);
  if (leaner.back().peak_bytes >= descent.back().peak_bytes) return;
  std::vector<Candidate> rungs = list.search().climb(leaner, descent.back().peak_bytes);
  rungs.push_back(list.search().pressed(leaner.back()));
  std::erase_if(rungs, [&](const Candidate& rung) { return rung.cycles <= list.candidate(fastest).cycles; });
  list.add(rungs);
}

int choose(Shortlist& list, const PlanOptions& options) {
  if (options.band_rows || options.random_seed) {
    list.add({options.band_rows ? list.search().uniform(*options.band_rows, options.cascades)
                                : list.search().random(*options.random_seed)});
    return 0;
  }
  if (options.budget_bytes) {
    add_all_candidates(list, options, *options.budget_bytes);
    const std::optional<int> fitting = list.fastest_within(*options.budget_bytes);
    return fitting ? *fitting : list.fastest_within(list.arena_bytes(list.smallest())).value();
  }
  const std::vector<Candidate> descent = exact_descent(list.search(), options);
  if (options.goal == PlanOptions::Goal::speed) {
    add_exact_candidates(list, descent, unlimited);
    return list.fastest_first()[0];
  }
  // The first rung has the least peak and the most slack around it, so it stands for the least RAM.
  add_exact_candidates(list, descent, 0);
  const int64_t allowed_bytes =
      std::max(list.arena_bytes(list.smallest()) * size_allowance_percent / 100, options.ample_bytes);
  add_exact_candidates(list, descent, allowed_bytes);
  const int last = list.size() > 1 ? 1 : 0;
  const bool layers_are_close = list.candidate(last).peak_bytes < allowed_bytes && options.ample_bytes == 0;
  return list
      .fastest_within(layers_are_close ? std::min(allowed_bytes, list.arena_bytes(last)) : allowed_bytes)
      .value();
}

}  // namespace snugc
