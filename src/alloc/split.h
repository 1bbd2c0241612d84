// Where few items cross a moment in time, they can be pinned at the bottom, and the two sides solved
// apart. Each side is then a smaller problem, keeps its own gains, and gets work only while it is the
// highest. Pinning may exclude the optimum, so this runs beside the searches of the whole problem.
#pragma once

#include <memory>
#include <vector>

#include "alloc/alloc.h"
#include "alloc/portfolio.h"

namespace snugc::alloc {

// The sections before which to cut, in order. There may be none.
std::vector<int> find_cuts(const Problem& problem);

class SplitSearch {
 public:
  SplitSearch(const std::vector<Group>& groups, const Problem& problem, const std::vector<int>& cuts);

  void attempt(Best& best, Effort& effort);

 private:
  struct Part {
    std::vector<int> items;
    std::shared_ptr<Portfolio> portfolio;  // made in the part's first turn
  };

  const std::vector<Group>& groups_;
  std::vector<std::optional<int64_t>> pins_bytes_;  // per item
  std::vector<Part> parts_;
};

}  // namespace snugc::alloc
