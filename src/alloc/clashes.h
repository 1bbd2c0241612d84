// Finds, on demand, the items that an item could collide with. Nothing here stores pairs.
#pragma once

#include <cstdint>
#include <vector>

#include "alloc/problem.h"
#include "alloc/search.h"

namespace snugc::alloc {

// An item collides with `other` when its offset, less the other's, lies strictly between the bounds.
// At `below_bytes` it touches the other from below, and at `above_bytes` it rests on it.
struct Clash {
  int other = 0;
  int64_t below_bytes = 0;
  int64_t above_bytes = 0;
};

class ClashFinder {
 public:
  explicit ClashFinder(const Problem& problem);

  // Clashes with the same item do not overlap.
  std::vector<Clash> clashes_of(int item, Effort& effort) const;

 private:
  void collect(const Block& block, size_t node, size_t first, size_t count,
               std::vector<Clash>& clashes) const;

  const Problem& problem_;
  std::vector<Block> by_birth_;
  std::vector<int> last_end_;  // a binary tree over by_birth_: the latest end_section below each node
};

}  // namespace snugc::alloc
