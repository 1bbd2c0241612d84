// First fit gives a placement at once. Searches then take turns to lower it, because each wins on
// different problems: the skyline on large ones, repair near a good placement, and the exact search on
// small ones with no room to spare.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "alloc/problem.h"
#include "alloc/search.h"

namespace snugc::alloc {

class Portfolio {
 public:
  using Search = std::function<void(Best&, Effort&)>;

  // Makes the first placement.
  Portfolio(Problem problem, int64_t goal_bytes);
  Portfolio(const Portfolio&) = delete;
  Portfolio& operator=(const Portfolio&) = delete;

  const Problem& problem() const { return problem_; }
  const Best& best() const { return best_; }
  bool finished() const { return best_.good_enough() || contenders_.empty(); }

  // Enters a search. Its first turn comes once a search with a share of 1 has had `handicap_steps`.
  void enter(Search search, int64_t handicap_steps, int64_t share);

  // Gives one turn to the search that is furthest behind its share of the work.
  void take_turn(Effort& effort);

 private:
  struct Contender {
    Search search;
    int64_t clock = 0;
    int64_t share = 1;
    int64_t steps_per_share = unbounded;  // its share grows by one with this much work
    int64_t steps = 0;
  };

  Problem problem_;
  Best best_;
  std::vector<Contender> contenders_;
  int64_t leader_ = -1;  // the contender that made the last gain; its share doubles
};

}  // namespace snugc::alloc
