#pragma once

#include <cstdint>
#include <vector>

#include "alloc/clashes.h"
#include "alloc/problem.h"
#include "alloc/search.h"

namespace snugc::alloc {

// Presses the best placement into a lower height, then moves items until none collide.
class RepairSearch {
 public:
  static bool suits(const Problem& problem);

  explicit RepairSearch(const Problem& problem);

  // Works for a few milliseconds; the next call goes on from there.
  void attempt(Best& best, Effort& effort);

 private:
  // The offsets, bounds excluded, at which an item collides with `other` where that was last seen.
  struct Obstacle {
    int64_t below_bytes = 0;
    int64_t above_bytes = 0;
    int64_t other_offset_bytes = 0;
    int other = 0;
    float depth_cap_bytes = 0;  // no overlap is deeper than the smaller of the two
    float first_weight = 0;
    float weight = 0;
  };

  struct Move {
    int64_t offset_bytes = 0;
    double cost = 0;
  };

  void drop(Effort& effort);
  void press(const Best& best, Effort& effort);
  void suspect(int item);
  void settle(int item, Effort& effort);
  std::vector<Obstacle>& obstacles_of(int index, Effort& effort);
  double refresh(int item, Effort& effort);
  Move cheapest_move(int index, Move current, Effort& effort);
  double cost_of(const Obstacle& obstacle, int64_t offset_bytes) const;
  void forget_obstacles();

  const Problem& problem_;
  ClashFinder finder_;
  Random random_;

  Offsets offsets_;
  int64_t height_bytes_ = 0;
  double touch_cost_bytes_ = 0;  // what any collision costs, on top of its depth
  int64_t patience_steps_ = 0;
  std::vector<int> suspects_;  // of two items that collide, at least one is here
  std::vector<bool> suspected_;

  // Per item, by address. Kept only for items that were in a collision, and only up to a fixed total.
  std::vector<std::vector<Obstacle>> obstacles_;
  int64_t obstacle_count_ = 0;
  std::vector<int64_t> reach_bytes_;  // for one item: the highest above_bytes up to each obstacle
};

}  // namespace snugc::alloc
