#pragma once

#include <cstdint>
#include <vector>

#include "alloc/problem.h"
#include "alloc/search.h"

namespace snugc::alloc {

// A complete search, in short attempts that learn from each other where the problem is hard.
class ExactSearch {
 public:
  static bool suits(const Problem& problem);

  explicit ExactSearch(const Problem& problem);

  // About what it costs to place every item once, with no step back.
  int64_t dive_steps() const { return dive_steps_; }

  // Tries one height: finds a placement, proves that there is none, or gives up.
  void attempt(Best& best, Effort& effort);

 private:
  const Problem& problem_;
  int64_t dive_steps_ = 0;
  std::vector<double> blame_;  // per section: grows each time that it overflows
  int64_t attempts_ = 0;
  Random random_;
};

}  // namespace snugc::alloc
