#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "planner/cascade.h"
#include "planner/design.h"
#include "planner/fingerprints.h"

namespace snugc {

struct CascadeEstimate {
  const CascadeCost* cost = nullptr;
  int64_t beside_bytes = 0;  // alive throughout, and never touched
  Range slots;

  int64_t peak_bytes() const { return cost->peak_bytes + beside_bytes; }
};

struct Estimate {
  std::vector<CascadeEstimate> cascades;
  int64_t peak_bytes = 0;
  int64_t cycles = 0;
  int64_t macs = 0;

  // Of a slot that is made.
  auto cascade_of(int slot) const {
    return std::ranges::partition_point(cascades,
                                        [&](const auto& cascade) { return cascade.slots.end <= slot; });
  }
};

// By fingerprint. The sections of a program share them.
using CascadeCosts = std::unordered_map<uint64_t, CascadeCost>;

// Prices designs. The search tries many that differ in one cascade, and a model repeats its blocks, so each
// kind of cascade is run only once.
class Estimator {
 public:
  Estimator(Problem problem, std::shared_ptr<CascadeCosts> costs)
      : problem_(std::move(problem)), fingerprints_(problem_), costs_(std::move(costs)) {}

  const Problem& problem() const { return problem_; }
  CascadeEstimate cascade(const Design& design, const Chain& chain, Range positions);
  Estimate estimate(const Design& design);

 private:
  Problem problem_;
  Fingerprints fingerprints_;
  std::shared_ptr<CascadeCosts> costs_;
};

}  // namespace snugc
