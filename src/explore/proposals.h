// Asks the planner that CPU targets use. A workload becomes a program, whose kernels' costs are the mapper's.
#pragma once

#include <vector>

#include "explore/arrangement.h"

namespace snugc::estimate {

// Layer by layer, with every tensor in the outermost memory.
Arrangement plain_arrangement(const Workload& workload);

// What turns energy and latency into the planner's one figure.
struct Exchange {
  double per_pj = 0;
  double per_cycle = 0;
};

// A few arrangements, which leave the mapper more or less room. None if no memory on the chip can hold a
// tensor from one layer to the next. `oracle` prices bands, if `cascades` is set.
std::vector<Arrangement> proposals_for(const Network& network, Exchange exchange, bool cascades,
                                       Mapper& oracle);

}  // namespace snugc::estimate
