// Copies of weights in the nearest memory. One pays in two ways: a task of many steps reads slow memory once
// instead of in each step, and a copy that starts early goes on while earlier tasks compute.
//
//   steps   a  a  a  b  c        b's buffer is filled during a's steps and c's during b's, so two are alive
//   copies  b------  c-          at once. Where only one fits, its copy starts when its task is due.
#pragma once

#include <cstdint>
#include <vector>

#include "plan/plan.h"

namespace snugc {

class WeightBuffers {
 public:
  struct Wish {
    TaskId task{};
    int64_t bytes = 0;
    Range times;              // of the task's steps
    int64_t copy_cycles = 0;  // that the copy takes
    int64_t unhidden_gain_cycles = 0;
    int64_t gain_cycles = 0;    // if it may start as early as it likes
    int64_t earliest_time = 1;  // at which the engine is sure to be free
    int64_t start_time = 0;     // 0 until it is granted

    bool only_overlaps() const { return unhidden_gain_cycles <= 0; }
  };

  WeightBuffers(const Program& program, const Plan& plan);

  const std::vector<Wish>& wishes() const { return wishes_; }

  // `room_bytes` is what is free at each time.
  void grant_if_it_fits(size_t index, std::vector<int64_t>& room_bytes);
  // Starts each granted copy as early as is useful and fits, and adds it to the plan.
  void commit(Plan& plan, std::vector<int64_t>& room_bytes);

 private:
  int64_t hidden_cycles(const Wish& wish, int64_t start_time) const;
  int64_t early_start(const Wish& wish, int64_t from_time, const std::vector<int64_t>& room_bytes) const;

  const Program& program_;
  std::vector<Wish> wishes_;         // in order of first use
  std::vector<int64_t> work_until_;  // by time: the cycles before it behind which a copy can hide
};

}  // namespace snugc
