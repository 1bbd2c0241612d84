// Tells cascades apart by what their cost depends on, and by nothing else: not by names, weights or their
// place in the program. Only estimates rest on it. The chosen plan is scheduled and verified in full.
#pragma once

#include <cstdint>
#include <vector>

#include "planner/design.h"

namespace snugc {

class Fingerprints {
 public:
  explicit Fingerprints(const Problem& problem);

  uint64_t of(const Problem& problem, const Design& design, const Chain& chain, Range positions);

 private:
  std::vector<uint64_t> values_;               // by slot
  std::vector<std::vector<uint64_t>> makers_;  // by slot and maker
  // By slot, the order in which cascades have met them. A number from an earlier cascade counts as none.
  std::vector<int64_t> numbers_;
  int64_t next_number_ = 0;
};

}  // namespace snugc
