// First fit needs the addresses that are taken at any time in a block's life. Listing the blocks that
// it meets is quadratic, so a segment tree over time keeps unions of addresses instead. Packed blocks
// touch, so a union has few runs, and a lifetime is answered by a logarithmic number of unions.
#include "alloc/first_fit.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <tuple>

#include "base/error.h"
#include "base/integers.h"

namespace snugc::alloc {
namespace {

// Sorted runs of addresses, with a gap between each two.
class AddressSet {
 public:
  bool empty() const { return runs_.empty(); }

  // Returns whether any address was new.
  bool insert(Range range) {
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

  int64_t next_free(int64_t address, int64_t size_bytes) const {
    auto run = std::ranges::upper_bound(runs_, address, {}, &Range::end);
    for (; run != runs_.end() && run->first < address + size_bytes; ++run) address = run->end;
    return address;
  }

 private:
  std::vector<Range> runs_;
};

class Occupancy {
 public:
  explicit Occupancy(int section_count)
      : leaf_count_(static_cast<int>(std::bit_ceil(static_cast<unsigned>(section_count)))),
        nodes_(2 * static_cast<size_t>(leaf_count_)) {}

  void take(const Block& block, int64_t address) {
    const Range range{address, address + block.size_bytes};
    for_each_tile(block, [&](int tile) {
      if (tile < leaf_count_) nodes_[tile].throughout.insert(range);
      // A node holds all that its children do, so the first with nothing to add ends the climb.
      int node = tile;
      while (node > 0 && nodes_[node].within.insert(range)) node /= 2;
    });
  }

  // The lowest address, from the given one up, that is free for the whole life of the block.
  int64_t next_free(const Block& block, int64_t address) {
    sets_.clear();
    const auto consult = [&](const AddressSet& set) {
      if (!set.empty()) sets_.push_back(&set);
    };
    int left = (leaf_count_ + block.first_section) / 2;
    int right = (leaf_count_ + block.end_section - 1) / 2;
    for (; left > 0; left /= 2, right /= 2) {
      consult(nodes_[left].throughout);
      if (right != left) consult(nodes_[right].throughout);
    }
    for_each_tile(block, [&](int tile) { consult(nodes_[tile].within); });

    for (size_t index = 0, agreeing = 0; agreeing < sets_.size(); ++agreeing) {
      const int64_t free = sets_[index]->next_free(address, block.size_bytes);
      if (free != address) agreeing = 0;
      address = free;
      if (++index == sets_.size()) index = 0;
    }
    return address;
  }

 private:
  struct Node {
    AddressSet throughout;  // of the blocks that have this node as a tile
    AddressSet within;      // of the blocks that have a tile at or below this node
  };

  // Visits the fewest nodes that make up the block's life.
  template <typename Visit>
  void for_each_tile(const Block& block, Visit visit) const {
    int left = leaf_count_ + block.first_section;
    int right = leaf_count_ + block.end_section;
    for (; left < right; left /= 2, right /= 2) {
      if (left % 2 == 1) visit(left++);
      if (right % 2 == 1) visit(--right);
    }
  }

  int leaf_count_;
  std::vector<Node> nodes_;
  std::vector<const AddressSet*> sets_;
};

int64_t lowest_free_offset(Occupancy& occupancy, std::span<const Block> blocks, int64_t offset,
                           int64_t alignment_bytes) {
  for (size_t index = 0, agreeing = 0; agreeing < blocks.size();) {
    const Block& block = blocks[index];
    const int64_t free = occupancy.next_free(block, offset + block.offset_bytes) - block.offset_bytes;
    if (free != offset) {
      agreeing = 0;
      offset = round_up(free, alignment_bytes);
    }
    if (free == offset) {
      ++agreeing;
      index = (index + 1) % blocks.size();
    }
  }
  return offset;
}

// Greater goes first.
std::pair<double, double> priority(const Problem& problem, int index, Order order) {
  const Item& item = problem.items[index];
  const auto size = static_cast<double>(item.extent_bytes);
  const double life = item.end_section - item.first_section;
  switch (order) {
    case Order::largest: return {size, life};
    case Order::greatest_area: return {size * life, size};
    case Order::longest_lived: return {life, size};
    case Order::last_to_die: return {item.end_section, size};
    case Order::first_born: return {-item.first_section, size};
  }
  fail_invariant("every order has a priority");
}

}  // namespace

std::vector<int> sorted_items(const Problem& problem, Order order) {
  std::vector<std::tuple<bool, std::pair<double, double>, int>> keys;
  keys.reserve(problem.items.size());
  for (int item = 0; item < problem.item_count(); ++item) {
    keys.emplace_back(problem.items[item].fixed_offset_bytes.has_value(), priority(problem, item, order),
                      -problem.items[item].first_section);
  }
  std::vector<int> items(problem.items.size());
  std::iota(items.begin(), items.end(), 0);
  std::ranges::stable_sort(items, [&](int a, int b) { return keys[a] > keys[b]; });
  return items;
}

std::optional<Offsets> first_fit(const Problem& problem, const std::vector<int>& items, int64_t limit_bytes) {
  Occupancy occupancy(problem.section_count());
  Offsets offsets(problem.items.size());
  for (const int index : items) {
    const Item& item = problem.items[index];
    const int64_t offset = lowest_free_offset(occupancy, problem.blocks_of(index),
                                              item.fixed_offset_bytes.value_or(0), item.alignment_bytes);
    if (item.fixed_offset_bytes &&
        (offset != *item.fixed_offset_bytes || offset % item.alignment_bytes != 0)) {
      fail(Fault::invalid,
           "group {} is fixed at offset {}, which is misaligned or taken by another fixed group", index,
           *item.fixed_offset_bytes);
    }
    if (offset + item.extent_bytes > limit_bytes) return std::nullopt;
    for (const Block& block : problem.blocks_of(index)) occupancy.take(block, offset + block.offset_bytes);
    offsets[index] = offset;
  }
  return offsets;
}

}  // namespace snugc::alloc
