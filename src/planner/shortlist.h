// The candidates for one memory that holds everything, each allocated when it is first asked about.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "alloc/alloc.h"
#include "planner/search.h"

namespace snugc {

constexpr int64_t unlimited = int64_t{1} << 48;

// `--optimize size` may spend this much more than the least RAM on speed.
constexpr int64_t size_allowance_percent = 102;

class Shortlist {
 public:
  Shortlist(const Program& program, const PlanOptions& options)
      : program_(program), homes_(homes_of(program, options)), search_(program, homes_, options) {}

  Search& search() { return search_; }
  const Homes& homes() const { return homes_; }
  const Candidate& candidate(int index) const { return entries_[index].candidate; }
  bool offers_recomputation() const { return std::ranges::any_of(program_.tasks, &Task::recomputes); }
  int size() const { return static_cast<int>(entries_.size()); }

  void add(const std::vector<Candidate>& candidates);
  int64_t arena_bytes(int index) { return solution(index).height_bytes; }
  std::vector<int> fastest_first() const;
  std::optional<int> fastest_within(int64_t budget_bytes);
  int smallest();
  Plan plan(int index);

 private:
  struct Entry {
    Candidate candidate;
    std::optional<alloc::Solution> solution;
  };

  const alloc::Solution& solution(int index);

  const Program& program_;
  Homes homes_;
  Search search_;
  std::vector<Entry> entries_;
};

// Ever leaner candidates that repeat no arithmetic.
std::vector<Candidate> exact_descent(Search& search, const PlanOptions& options);

// Those that repeat arithmetic too, unless the fastest candidate fits `enough_bytes`.
void add_all_candidates(Shortlist& list, const PlanOptions& options, int64_t enough_bytes);

// The candidate for the goal or the budget. If none fits the budget, the smallest.
int choose(Shortlist& list, const PlanOptions& options);

}  // namespace snugc
