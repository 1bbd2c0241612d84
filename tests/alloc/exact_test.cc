#include "alloc/exact.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "alloc/alloc.h"
#include "instances.h"

namespace snugc::alloc {
namespace {

// Tries every offset for every group.
bool fits(const std::vector<Group>& groups, int64_t height_bytes, std::vector<int64_t>& offsets) {
  if (offsets.size() == groups.size()) return true;
  const Group& group = groups[offsets.size()];
  int64_t highest = height_bytes;
  for (const Piece& piece : group.pieces) {
    highest = std::min(highest, height_bytes - piece.offset_bytes - piece.size_bytes);
  }
  for (int64_t offset = 0; offset <= highest; offset += group.alignment_bytes) {
    bool free = offset == group.fixed_offset_bytes.value_or(offset);
    for (size_t other = 0; free && other < offsets.size(); ++other) {
      free = !collide(group, offset, groups[other], offsets[other]);
    }
    if (!free) continue;
    offsets.push_back(offset);
    if (fits(groups, height_bytes, offsets)) return true;
    offsets.pop_back();
  }
  return false;
}

// On its own, from nothing, so that no other search can hide a placement that it misses.
RC_GTEST_PROP(ExactSearch, FindsAndProvesTheLeastHeight, ()) {
  const std::vector<Group> groups = pick_groups(6);
  const Problem problem = make_problem(groups);
  Best best(problem, 0);
  ExactSearch search(problem);
  Effort effort(100'000'000);
  while (!best.good_enough() && !effort.exhausted()) search.attempt(best, effort);

  RC_ASSERT(find_fault(groups, {best.offsets(), best.height_bytes()}).value_or("") == "");
  RC_ASSERT(best.lower_bound_bytes() == best.height_bytes());
  std::vector<int64_t> offsets;
  RC_ASSERT(groups.empty() || !fits(groups, best.height_bytes() - 1, offsets));
}

}  // namespace
}  // namespace snugc::alloc
