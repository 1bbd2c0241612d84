// The form of a problem that the searches share.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "alloc/alloc.h"
#include "base/integers.h"

namespace snugc::alloc {

// A piece with its life in sections: the moments at which the set of live pieces is locally greatest.
struct Block {
  int first_section = 0;
  int end_section = 0;
  int64_t offset_bytes = 0;
  int64_t size_bytes = 0;  // rounded up to the problem's grain
  int item = 0;
};

// A group, as blocks that do not overlap each other.
struct Item {
  int first_block = 0;
  int end_block = 0;
  int first_section = 0;
  int end_section = 0;
  int64_t extent_bytes = 0;  // from its offset to its highest byte, not rounded
  int64_t alignment_bytes = 1;
  std::optional<int64_t> fixed_offset_bytes;

  int64_t highest_offset_bytes(int64_t height_bytes) const {
    return floor_div(height_bytes - extent_bytes, alignment_bytes) * alignment_bytes;
  }
};

struct Problem {
  std::vector<Item> items;  // one per group
  std::vector<Block> blocks;
  std::vector<int64_t> load_bytes;  // per section
  // Every block starts at a multiple of this, so padding blocks to it excludes no placement.
  int64_t grain_bytes = 1;
  int64_t most_padding_bytes = 0;
  int64_t lower_bound_bytes = 0;

  int item_count() const { return static_cast<int>(items.size()); }
  int section_count() const { return static_cast<int>(load_bytes.size()); }
  // More than a short chain of pieces: a contiguous tensor, say.
  bool is_large_group(int item) const { return blocks_of(item).size() > 3; }
  std::span<const Block> blocks_of(int item) const {
    return {blocks.data() + items[item].first_block, blocks.data() + items[item].end_block};
  }
};

using Offsets = std::vector<int64_t>;  // in bytes, one per item

Problem make_problem(const std::vector<Group>& groups);

int64_t height_bytes(const Problem& problem, const Offsets& offsets);

}  // namespace snugc::alloc
