#include "alloc/mirror.h"

#include <algorithm>

namespace snugc::alloc {
namespace {

int64_t greatest_alignment_bytes(const Problem& problem) {
  int64_t greatest = 1;
  for (const Item& item : problem.items) greatest = std::max(greatest, item.alignment_bytes);
  return greatest;
}

}  // namespace

std::optional<Problem> mirror_of(const Problem& problem) {
  const auto is_rectangle = [](const Item& item) { return item.end_block <= item.first_block + 1; };
  if (std::ranges::all_of(problem.items, is_rectangle)) return std::nullopt;
  const int64_t greatest = greatest_alignment_bytes(problem);
  Problem mirror = problem;
  for (Item& item : mirror.items) {
    if (item.fixed_offset_bytes || greatest % item.alignment_bytes != 0) return std::nullopt;
    item.extent_bytes = round_up(item.extent_bytes, item.alignment_bytes);
  }
  for (Block& block : mirror.blocks) {
    block.offset_bytes = mirror.items[block.item].extent_bytes - block.offset_bytes - block.size_bytes;
  }
  return mirror;
}

Offsets turn_back(const Problem& mirror, Offsets offsets) {
  const int64_t top_bytes = round_up(height_bytes(mirror, offsets), greatest_alignment_bytes(mirror));
  for (int item = 0; item < mirror.item_count(); ++item) {
    offsets[item] = top_bytes - offsets[item] - mirror.items[item].extent_bytes;
  }
  return offsets;
}

}  // namespace snugc::alloc
