#include "alloc/clashes.h"

#include <algorithm>
#include <bit>
#include <tuple>

namespace snugc::alloc {

ClashFinder::ClashFinder(const Problem& problem)
    : problem_(problem), by_birth_(problem.blocks), last_end_(2 * std::bit_ceil(problem.blocks.size())) {
  std::ranges::stable_sort(by_birth_, {}, &Block::first_section);
  const size_t leaf_count = last_end_.size() / 2;
  for (size_t index = 0; index < by_birth_.size(); ++index) {
    last_end_[leaf_count + index] = by_birth_[index].end_section;
  }
  for (size_t node = leaf_count - 1; node > 0; --node) {
    last_end_[node] = std::max(last_end_[2 * node], last_end_[2 * node + 1]);
  }
}

void ClashFinder::collect(const Block& block, size_t node, size_t first, size_t count,
                          std::vector<Clash>& clashes) const {
  if (last_end_[node] <= block.first_section || by_birth_[first].first_section >= block.end_section) return;
  if (count > 1) {
    collect(block, 2 * node, first, count / 2, clashes);
    collect(block, 2 * node + 1, first + count / 2, count / 2, clashes);
  } else if (const Block& other = by_birth_[first]; other.item != block.item) {
    const int64_t apart = other.offset_bytes - block.offset_bytes;
    clashes.push_back({other.item, apart - block.size_bytes, apart + other.size_bytes});
  }
}

std::vector<Clash> ClashFinder::clashes_of(int item, Effort& effort) const {
  std::vector<Clash> found;
  for (const Block& block : problem_.blocks_of(item)) collect(block, 1, 0, last_end_.size() / 2, found);
  std::ranges::sort(found, {}, [](const Clash& c) { return std::tie(c.other, c.below_bytes); });
  effort.spend(20 + 6 * std::ssize(found));

  std::vector<Clash> merged;
  for (const Clash& clash : found) {
    if (!merged.empty() && merged.back().other == clash.other &&
        clash.below_bytes < merged.back().above_bytes) {
      merged.back().above_bytes = std::max(merged.back().above_bytes, clash.above_bytes);
    } else {
      merged.push_back(clash);
    }
  }
  return merged;
}

}  // namespace snugc::alloc
