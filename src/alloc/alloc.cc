#include "alloc/alloc.h"

#include <algorithm>
#include <limits>

#include "alloc/first_fit.h"
#include "alloc/problem.h"

namespace snugc::alloc {

Solution solve(const std::vector<Group>& groups, const Options& options) {
  const Problem problem = make_problem(groups);
  const int64_t goal_bytes = std::max(options.goal_bytes, problem.lower_bound_bytes);
  Solution best{.height_bytes = std::numeric_limits<int64_t>::max()};
  for (const Order order : all_orders) {
    if (auto offsets = first_fit(problem, sorted_items(problem, order), best.height_bytes - 1)) {
      best.height_bytes = height_bytes(problem, *offsets);
      best.offsets_bytes = std::move(*offsets);
    }
    if (best.height_bytes <= goal_bytes) break;
  }
  best.proved_optimal = best.height_bytes == problem.lower_bound_bytes;
  return best;
}

}  // namespace snugc::alloc
