#include "alloc/alloc.h"

#include "alloc/portfolio.h"
#include "alloc/split.h"
#include "base/error.h"

namespace snugc::alloc {

Solution solve(const std::vector<Group>& groups, const Options& options) {
  Portfolio portfolio(make_problem(groups), options.goal_bytes);
  Effort effort(options.effort_steps, options.should_stop);
  const auto searching = [&] { return !portfolio.finished() && !effort.exhausted(); };
  if (const std::vector<int> cuts = searching() ? find_cuts(portfolio.problem()) : std::vector<int>();
      !cuts.empty()) {
    portfolio.enter(std::bind_front(&SplitSearch::attempt, SplitSearch(groups, portfolio.problem(), cuts)), 0,
                    3);
  }
  while (searching()) portfolio.take_turn(effort);

  const Best& best = portfolio.best();
  return {.offsets_bytes = best.offsets(),
          .height_bytes = best.height_bytes(),
          .proved_optimal = best.height_bytes() == best.lower_bound_bytes(),
          .lower_bound_bytes = best.lower_bound_bytes()};
}

Solution solve_and_check(const std::vector<Group>& groups, const Options& options) {
  Solution solution = solve(groups, options);
  if (const std::optional<std::string> fault = find_fault(groups, solution)) fail_invariant(*fault);
  return solution;
}

}  // namespace snugc::alloc
