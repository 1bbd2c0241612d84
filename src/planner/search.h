// Finds the candidates among which a goal or a budget chooses.
//
// It first descends: from the plain design, a falling cap forces leaner and leaner makers. Then it
// climbs: from the leanest design, a rising cap is spent on speed, and each rung is a candidate.
// Neither depends on the budget, so more budget can never give a slower plan.
#pragma once

#include <cstdint>
#include <vector>

#include "planner/estimator.h"
#include "planner/options.h"

namespace snugc {

// A design for each section.
struct Candidate {
  std::vector<Design> designs;
  int64_t peak_bytes = 0;
  int64_t cycles = 0;
};

class Search {
 public:
  Search(const Program& program, const Homes& homes, const PlanOptions& options);

  const std::vector<Estimator>& sections() const { return sections_; }
  std::vector<Estimator>& sections() { return sections_; }
  Candidate priced(std::vector<Design> designs);

  // Every band of one height, with the cuts that suit it if `cascades` is set.
  Candidate uniform(int64_t band_rows, bool cascades);

  Candidate random(uint64_t seed);

  // Ever leaner candidates, starting with `first`.
  std::vector<Candidate> descend(Candidate first, bool recomputes);

  // With less alive around its peak too, at any cost in time, which leaves the allocator fewer gaps.
  Candidate pressed(const Candidate& leanest);

  // Ever faster candidates, starting from the end of a descent. A lower `limit_bytes` gives a prefix.
  std::vector<Candidate> climb(const std::vector<Candidate>& descent, int64_t limit_bytes);

 private:
  std::vector<Estimator> sections_;
  bool cascades_;
};

}  // namespace snugc
