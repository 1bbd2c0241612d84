// What the searches share. They count work and never time it, and their chance has a fixed seed, so a
// problem always takes the same course.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <utility>

#include "alloc/problem.h"

namespace snugc::alloc {

// Above every address, with room to add a size.
inline constexpr int64_t unbounded = std::numeric_limits<int64_t>::max() / 2;

// The work that a search may still do, in steps of roughly 10 ns.
class Effort {
 public:
  explicit Effort(int64_t steps, std::function<bool()> should_stop = {})
      : steps_(steps), should_stop_(std::move(should_stop)) {}

  int64_t spent() const { return spent_; }
  bool exhausted() const { return spent_ >= steps_; }

  void spend(int64_t steps) {
    spent_ += steps;
    if (spent_ < next_question_) return;
    next_question_ = spent_ + 500'000;
    if (should_stop_ && should_stop_()) steps_ = 0;
  }

 private:
  int64_t steps_;
  std::function<bool()> should_stop_;
  int64_t spent_ = 0;
  int64_t next_question_ = 0;
};

// SplitMix64. The standard distributions differ between libraries, so they cannot be used.
class Random {
 public:
  int64_t below(int64_t end) {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return static_cast<int64_t>((bits ^ (bits >> 31)) % static_cast<uint64_t>(end));
  }

  // In [0, 1).
  double fraction() { return static_cast<double>(below(1 << 20)) / (1 << 20); }

 private:
  uint64_t state_ = 0;
};

// The lowest placement so far, and how much lower one could be.
class Best {
 public:
  Best(const Problem& problem, int64_t goal_bytes)
      : problem_(problem), goal_bytes_(goal_bytes), lower_bound_bytes_(problem.lower_bound_bytes) {}

  const Offsets& offsets() const { return offsets_; }
  int64_t height_bytes() const { return height_bytes_; }
  int64_t lower_bound_bytes() const { return lower_bound_bytes_; }
  int64_t goal_bytes() const { return std::max(goal_bytes_, lower_bound_bytes_); }
  bool good_enough() const { return height_bytes_ <= goal_bytes(); }

  // A height that would be an improvement: the goal for 0, and close to the best for nearly 1.
  int64_t target_bytes(double fraction) const {
    const auto gap = static_cast<double>(height_bytes_ - goal_bytes());
    return std::min(goal_bytes() + static_cast<int64_t>(gap * fraction), height_bytes_ - 1);
  }

  // Keeps a valid placement if it is no higher than the best. Returns its height.
  int64_t offer(const Offsets& offsets) {
    const int64_t height = alloc::height_bytes(problem_, offsets);
    if (height <= height_bytes_) {
      height_bytes_ = height;
      offsets_ = offsets;
    }
    return height;
  }

  // Records a proof that nothing fits this height.
  void rule_out(int64_t height) {
    const int64_t step_bytes = problem_.most_padding_bytes == 0 ? problem_.grain_bytes : 1;
    lower_bound_bytes_ = std::max(lower_bound_bytes_, round_up(height + 1, step_bytes));
  }

 private:
  const Problem& problem_;
  int64_t goal_bytes_;
  int64_t lower_bound_bytes_;
  int64_t height_bytes_ = unbounded;
  Offsets offsets_;
};

}  // namespace snugc::alloc
