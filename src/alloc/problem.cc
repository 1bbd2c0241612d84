#include "alloc/problem.h"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

#include "base/error.h"
#include "base/integers.h"

namespace snugc::alloc {
namespace {

// The same bytes at the same times, as pieces that are not empty and do not overlap.
std::vector<Piece> disjoint_pieces(std::vector<Piece> pieces) {
  std::erase_if(pieces, [](const Piece& p) { return p.size_bytes == 0 || p.end_time <= p.first_time; });
  if (pieces.size() <= 1) return pieces;
  std::ranges::stable_sort(pieces, {}, &Piece::first_time);

  // From each address up to the next key: the time until which earlier pieces hold those bytes.
  std::map<int64_t, int64_t> held_until = {{0, std::numeric_limits<int64_t>::min()}};
  const auto split_at = [&](int64_t address) {
    return held_until.emplace(address, std::prev(held_until.upper_bound(address))->second).first;
  };
  std::vector<Piece> disjoint;
  for (const Piece& piece : pieces) {
    const auto last = split_at(piece.offset_bytes + piece.size_bytes);
    for (auto run = split_at(piece.offset_bytes); run != last; ++run) {
      if (run->second >= piece.end_time) continue;
      const int64_t first_time = std::max(run->second, piece.first_time);
      auto next = std::next(run);
      while (next != last && std::max(next->second, piece.first_time) == first_time) {
        next = held_until.erase(next);
      }
      disjoint.push_back({first_time, piece.end_time, run->first, next->first - run->first});
      run->second = piece.end_time;
    }
  }
  return disjoint;
}

int64_t grain_of(const std::vector<Group>& groups) {
  int64_t grain_bytes = 0;
  for (const Group& group : groups) {
    invariant(group.alignment_bytes > 0, "alignments are positive");
    grain_bytes = std::gcd(grain_bytes, group.fixed_offset_bytes.value_or(group.alignment_bytes));
    for (const Piece& piece : group.pieces) grain_bytes = std::gcd(grain_bytes, piece.offset_bytes);
  }
  return std::max<int64_t>(grain_bytes, 1);
}

Problem make_padded_problem(const std::vector<Group>& groups, int64_t grain_bytes) {
  Problem problem{.grain_bytes = grain_bytes};
  std::vector<Range> lifetimes;  // one per block
  std::vector<int64_t> times;
  int64_t most_padding_bytes = 0;
  for (const Group& group : groups) {
    Item item{.first_block = static_cast<int>(problem.blocks.size()),
              .alignment_bytes = group.alignment_bytes,
              .fixed_offset_bytes = group.fixed_offset_bytes};
    std::vector<Piece> padded = group.pieces;
    for (Piece& piece : padded) {
      invariant(piece.offset_bytes >= 0 && piece.size_bytes >= 0, "no piece has a negative offset or size");
      item.extent_bytes = std::max(item.extent_bytes, piece.offset_bytes + piece.size_bytes);
      const int64_t padding_bytes = round_up(piece.size_bytes, grain_bytes) - piece.size_bytes;
      most_padding_bytes = std::max(most_padding_bytes, padding_bytes);
      piece.size_bytes += padding_bytes;
    }
    for (const Piece& piece : disjoint_pieces(std::move(padded))) {
      problem.blocks.push_back({0, 0, piece.offset_bytes, piece.size_bytes, problem.item_count()});
      lifetimes.push_back({piece.first_time, piece.end_time});
      times.insert(times.end(), {piece.first_time, piece.end_time});
    }
    item.end_block = static_cast<int>(problem.blocks.size());
    problem.items.push_back(item);
    problem.lower_bound_bytes =
        std::max(problem.lower_bound_bytes, group.fixed_offset_bytes.value_or(0) + item.extent_bytes);
  }

  std::ranges::sort(times);
  times.erase(std::unique(times.begin(), times.end()), times.end());
  const auto section_at = [&](int64_t time) {
    return static_cast<int>(std::ranges::lower_bound(times, time) - times.begin());
  };
  problem.load_bytes.resize(times.size());
  for (size_t index = 0; index < problem.blocks.size(); ++index) {
    Block& block = problem.blocks[index];
    block.first_section = section_at(lifetimes[index].first);
    block.end_section = section_at(lifetimes[index].end);
    problem.load_bytes[block.first_section] += block.size_bytes;
    problem.load_bytes[block.end_section] -= block.size_bytes;
    Item& item = problem.items[block.item];
    item.first_section =
        item.end_section == 0 ? block.first_section : std::min(item.first_section, block.first_section);
    item.end_section = std::max(item.end_section, block.end_section);
  }
  std::partial_sum(problem.load_bytes.begin(), problem.load_bytes.end(), problem.load_bytes.begin());
  // The padding of the topmost block does not count towards the height.
  for (const int64_t load : problem.load_bytes) {
    problem.lower_bound_bytes = std::max(problem.lower_bound_bytes, load - most_padding_bytes);
  }
  return problem;
}

}  // namespace

Problem make_problem(const std::vector<Group>& groups) {
  return make_padded_problem(groups, grain_of(groups));
}

int64_t height_bytes(const Problem& problem, const Offsets& offsets) {
  int64_t height = 0;
  for (int item = 0; item < problem.item_count(); ++item) {
    height = std::max(height, offsets[item] + problem.items[item].extent_bytes);
  }
  return height;
}

int64_t peak_load_bytes(const std::vector<Group>& groups) {
  const Problem problem = make_padded_problem(groups, 1);
  return problem.load_bytes.empty() ? 0 : std::ranges::max(problem.load_bytes);
}

}  // namespace snugc::alloc
