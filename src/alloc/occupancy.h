#pragma once

#include <cstdint>
#include <vector>

#include "alloc/problem.h"
#include "base/integers.h"

namespace snugc::alloc {

// Sorted runs of addresses, with a gap between each two.
class AddressSet {
 public:
  bool empty() const { return runs_.empty(); }
  // Returns whether any address was new.
  bool insert(Range range);
  // The lowest address, from the given one up, with that many bytes outside the set.
  int64_t next_free(int64_t address, int64_t size_bytes) const;

 private:
  std::vector<Range> runs_;
};

// The addresses that placed items take, over time.
//
// Listing the blocks that a block meets is quadratic, so a segment tree over time keeps unions of
// addresses instead. Packed blocks touch, so a union has few runs, and a logarithmic number of unions
// covers any lifetime.
class Occupancy {
 public:
  explicit Occupancy(const Problem& problem);

  // Puts the item at the lowest offset, from the given one up, that is aligned and free; returns it.
  int64_t place(int item, int64_t offset_bytes);

 private:
  // A block's tiles are the fewest nodes that make up its life.
  struct Node {
    AddressSet throughout;  // of the blocks that have this node as a tile
    AddressSet within;      // of the blocks that have a tile at or below this node
  };

  int64_t next_free(const Block& block, int64_t address);
  void take(const Block& block, int64_t address);

  const Problem& problem_;
  int leaf_count_;
  std::vector<Node> nodes_;
  std::vector<const AddressSet*> consulted_;
};

}  // namespace snugc::alloc
