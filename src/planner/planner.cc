#include "planner/planner.h"

#include <algorithm>

#include "base/text.h"
#include "planner/allocate.h"
#include "planner/schedule.h"
#include "planner/search.h"

namespace snugc {
namespace {

constexpr int64_t unlimited = int64_t{1} << 48;

// The allocator's goal and effort for a candidate never depend on the budget.
constexpr int64_t allocator_goal_per_mille = 1005;
int64_t effort_steps(const Packing& packing) {
  return std::min<int64_t>(std::ssize(packing.places) * 100'000, 50'000'000);
}

// `--optimize size` may spend this much more than the least RAM on speed.
constexpr int64_t size_allowance_percent = 102;

// The candidates, each allocated when it is first asked about.
class Shortlist {
 public:
  Shortlist(const Program& program, const PlanOptions& options)
      : program_(program), placement_(place(program, options)), search_(program, placement_, options) {}

  Search& search() { return search_; }
  const Candidate& candidate(int index) const { return entries_[index].candidate; }
  int size() const { return static_cast<int>(entries_.size()); }

  void add(const std::vector<Candidate>& candidates) {
    for (const Candidate& added : candidates) {
      const auto same = [&](const Entry& entry) { return entry.candidate.designs == added.designs; };
      if (std::ranges::none_of(entries_, same)) entries_.push_back({added});
    }
  }

  int64_t arena_bytes(int index) { return solution(index).height_bytes; }

  std::vector<int> fastest_first() const {
    std::vector<int> order;
    for (int index = 0; index < size(); ++index) order.push_back(index);
    std::ranges::stable_sort(order, {}, [&](int index) {
      return std::pair(candidate(index).cycles, candidate(index).peak_bytes);
    });
    return order;
  }

  std::optional<int> fastest_within(int64_t budget_bytes) {
    for (const int index : fastest_first()) {
      if (candidate(index).peak_bytes <= budget_bytes && arena_bytes(index) <= budget_bytes) return index;
    }
    return std::nullopt;
  }

  int smallest() {
    std::vector<int> order = fastest_first();
    std::ranges::stable_sort(order, {}, [&](int index) { return candidate(index).peak_bytes; });
    int best = order[0];
    for (const int index : order) {
      if (candidate(index).peak_bytes < arena_bytes(best) && arena_bytes(index) < arena_bytes(best))
        best = index;
    }
    return best;
  }

  Plan plan(int index) {
    Plan scheduled = schedule(program_, placement_, search_, candidate(index));
    const Packing packing = packing_of(program_, scheduled);
    return allocate(program_, std::move(scheduled), packing, solution(index));
  }

 private:
  struct Entry {
    Candidate candidate;
    std::optional<alloc::Solution> solution;
  };

  const alloc::Solution& solution(int index) {
    Entry& entry = entries_[index];
    if (!entry.solution) {
      const Packing packing = packing_of(program_, schedule(program_, placement_, search_, entry.candidate));
      entry.solution = alloc::solve(packing.groups, {.goal_bytes = alloc::peak_load_bytes(packing.groups) *
                                                                   allocator_goal_per_mille / 1000,
                                                     .effort_steps = effort_steps(packing)});
    }
    return *entry.solution;
  }

  const Program& program_;
  Placement placement_;
  Search search_;
  std::vector<Entry> entries_;
};

std::vector<Candidate> exact_descent(Search& search, const PlanOptions& options) {
  return search.descend(search.uniform(options.cascades ? 1 : unlimited, options.cascades), false);
}

// Layer by layer is always among them, so that no choice is larger than it.
void add_exact_candidates(Shortlist& list, const std::vector<Candidate>& descent, int64_t limit_bytes) {
  list.add(list.search().climb(descent, limit_bytes));
  list.add({list.search().uniform(unlimited, false)});
}

void add_all_candidates(Shortlist& list, const PlanOptions& options, int64_t enough_bytes) {
  const std::vector<Candidate> descent = exact_descent(list.search(), options);
  add_exact_candidates(list, descent, unlimited);
  // Recomputing is for budgets that demand it: its candidates are never faster than the fastest.
  const int fastest = list.fastest_first()[0];
  if (list.candidate(fastest).peak_bytes <= enough_bytes && list.arena_bytes(fastest) <= enough_bytes) return;
  const std::vector<Candidate> leaner = list.search().descend(descent.front(), true);
  if (leaner.back().peak_bytes >= descent.back().peak_bytes) return;
  std::vector<Candidate> rungs = list.search().climb(leaner, descent.back().peak_bytes);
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
    return fitting ? *fitting : *list.fastest_within(list.arena_bytes(list.smallest()));
  }
  const std::vector<Candidate> descent = exact_descent(list.search(), options);
  if (options.goal == PlanOptions::Goal::speed) {
    add_exact_candidates(list, descent, unlimited);
    return list.fastest_first()[0];
  }
  // The first rung has the least peak and the most slack around it, so it stands for the least RAM.
  add_exact_candidates(list, descent, 0);
  const int64_t allowed_bytes = list.arena_bytes(list.smallest()) * size_allowance_percent / 100;
  add_exact_candidates(list, descent, allowed_bytes);
  const int last = list.size() > 1 ? 1 : 0;
  const bool layers_are_close = list.candidate(last).peak_bytes < allowed_bytes;
  return *list.fastest_within(layers_are_close ? std::min(allowed_bytes, list.arena_bytes(last))
                                               : allowed_bytes);
}

}  // namespace

Plan plan_program(const Program& program, const PlanOptions& options) {
  Shortlist list(program, options);
  Plan plan = list.plan(choose(list, options));
  plan.preserves_inputs = options.preserve_inputs || options.external_io;
  plan.has_cascades = options.cascades;
  return plan;
}

std::vector<FrontierPoint> plan_frontier(const Program& program, const PlanOptions& options) {
  Shortlist list(program, options);
  add_all_candidates(list, options, -1);
  std::vector<FrontierPoint> points;
  for (std::optional<int> index = list.fastest_within(unlimited); index;
       index = list.fastest_within(points.back().arena_bytes - 1)) {
    const Plan plan = list.plan(*index);
    points.push_back({plan.memories[arena_memory].bytes, total_cycles(plan), executed_macs(program, plan)});
  }
  std::ranges::reverse(points);
  return points;
}

int64_t layerwise_bytes(const Program& program, const PlanOptions& options) {
  PlanOptions layerwise = options;
  layerwise.cascades = false;
  const Placement placement = place(program, layerwise);
  Search search(program, placement, layerwise);
  return std::ranges::max(
      live_bytes(schedule(program, placement, search, search.uniform(unlimited, false)).buffers));
}

int64_t least_live_bytes(const Program& program, const PlanOptions& options) {
  Search search(program, place(program, options), options);
  return exact_descent(search, options).back().peak_bytes;
}

std::string buffers_text(const Program& program, const Plan& plan) {
  std::string text = "group,alignment,lower,upper,offset,size\n";
  const Packing packing = packing_of(program, plan);
  for (size_t index = 0; index < packing.groups.size(); ++index) {
    for (const alloc::Piece& piece : packing.groups[index].pieces) {
      append(text, "{},{},{},{},{},{}\n", index, packing.groups[index].alignment_bytes, piece.first_time,
             piece.end_time, piece.offset_bytes, piece.size_bytes);
    }
  }
  return text;
}

}  // namespace snugc
