// Static allocation: gives offsets to sized intervals, and knows nothing of what they hold.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace snugc::alloc {

// Occupies bytes [offset, offset + size) of its group during the times [first, end).
struct Piece {
  int64_t first_time = 0;
  int64_t end_time = 0;
  int64_t offset_bytes = 0;
  int64_t size_bytes = 0;
};

// Pieces that move as one. Most groups are a single piece. A contiguous tensor that is reclaimed row
// by row has a piece per row, and an output written over its input follows it at the same offset.
// Pieces of one group may overlap each other; the bytes that they share count once.
struct Group {
  std::vector<Piece> pieces;
  int64_t alignment_bytes = 1;
  std::optional<int64_t> fixed_offset_bytes;
};

struct Options {
  // The search stops as soon as it is at or below this height.
  int64_t goal_bytes = 0;
  // Work allowed beyond the first placement, in steps of roughly 10 ns. Counting steps and not time
  // makes the result the same on every run and machine.
  int64_t effort_steps = 0;
  // Asked every few milliseconds, if set; true ends the search early.
  std::function<bool()> should_stop;
};

struct Solution {
  std::vector<int64_t> offsets_bytes;  // one per group
  int64_t height_bytes = 0;
  bool proved_optimal = false;
  int64_t lower_bound_bytes = 0;  // proved: no placement is lower
};

// The most bytes alive at once: no placement is lower.
int64_t peak_load_bytes(const std::vector<Group>& groups);

// Always returns a valid placement: the lowest that it found. Fails with Fault::invalid if fixed
// groups collide.
Solution solve(const std::vector<Group>& groups, const Options& options);

struct Collision {
  size_t earlier_group = 0;
  size_t later_group = 0;
  int64_t address = 0;
  int64_t time = 0;
};

// The first time at which two groups hold one byte. No offset may be negative.
std::optional<Collision> find_collision(const std::vector<Group>& groups,
                                        const std::vector<int64_t>& offsets_bytes);

// Says what is wrong with a solution, if anything is. Neither check shares code with the searches.
std::optional<std::string> find_fault(const std::vector<Group>& groups, const Solution& solution);

// For a caller with no verifier of its own.
Solution solve_and_check(const std::vector<Group>& groups, const Options& options);

}  // namespace snugc::alloc
