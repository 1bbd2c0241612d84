#include "alloc/occupancy.h"

#include <algorithm>
#include <bit>

namespace snugc::alloc {
namespace {

template <typename Visit>
void for_each_tile(const Block& block, int leaf_count, Visit visit) {
  int left = leaf_count + block.first_section;
  int right = leaf_count + block.end_section;
  for (; left < right; left /= 2, right /= 2) {
    if (left % 2 == 1) visit(left++);
    if (right % 2 == 1) visit(--right);
  }
}

}  // namespace

bool AddressSet::insert(Range range) {
  const auto first = std::ranges::lower_bound(runs_, range.first, {}, &Range::end);
  auto last = first;
  while (last != runs_.end() && last->first <= range.end) range = hull(range, *last++);
  if (first == last) {
    runs_.insert(first, range);
    return true;
  }
  if (*first == range) return false;
  *first = range;
  runs_.erase(first + 1, last);
  return true;
}

int64_t AddressSet::next_free(int64_t address, int64_t size_bytes) const {
  auto run = std::ranges::upper_bound(runs_, address, {}, &Range::end);
  for (; run != runs_.end() && run->first < address + size_bytes; ++run) address = run->end;
  return address;
}

Occupancy::Occupancy(const Problem& problem)
    : problem_(problem),
      leaf_count_(static_cast<int>(std::bit_ceil(problem.load_bytes.size()))),
      nodes_(2 * static_cast<size_t>(leaf_count_)) {}

int64_t Occupancy::place(int item, int64_t offset_bytes) {
  const std::span<const Block> blocks = problem_.blocks_of(item);
  const int64_t alignment_bytes = problem_.items[item].alignment_bytes;
  offset_bytes = round_up(offset_bytes, alignment_bytes);
  for (size_t index = 0, agreeing = 0; agreeing < blocks.size();) {
    const Block& block = blocks[index];
    const int64_t free = next_free(block, offset_bytes + block.offset_bytes) - block.offset_bytes;
    if (free != offset_bytes) {
      agreeing = 0;
      offset_bytes = round_up(free, alignment_bytes);
    }
    if (free == offset_bytes) {
      ++agreeing;
      index = (index + 1) % blocks.size();
    }
  }
  for (const Block& block : blocks) take(block, offset_bytes + block.offset_bytes);
  return offset_bytes;
}

int64_t Occupancy::next_free(const Block& block, int64_t address) {
  consulted_.clear();
  const auto consult = [&](const AddressSet& set) {
    if (!set.empty()) consulted_.push_back(&set);
  };
  int left = (leaf_count_ + block.first_section) / 2;
  int right = (leaf_count_ + block.end_section - 1) / 2;
  for (; left > 0; left /= 2, right /= 2) {
    consult(nodes_[left].throughout);
    if (right != left) consult(nodes_[right].throughout);
  }
  for_each_tile(block, leaf_count_, [&](int tile) { consult(nodes_[tile].within); });

  for (size_t index = 0, agreeing = 0; agreeing < consulted_.size(); ++agreeing) {
    const int64_t free = consulted_[index]->next_free(address, block.size_bytes);
    if (free != address) agreeing = 0;
    address = free;
    if (++index == consulted_.size()) index = 0;
  }
  return address;
}

void Occupancy::take(const Block& block, int64_t address) {
  const Range range{address, address + block.size_bytes};
  for_each_tile(block, leaf_count_, [&](int tile) {
    if (tile < leaf_count_) nodes_[tile].throughout.insert(range);
    // A node holds all that its children do, so the first with nothing to add ends the climb.
    int node = tile;
    while (node > 0 && nodes_[node].within.insert(range)) node /= 2;
  });
}

}  // namespace snugc::alloc
