// Decides once, for the whole network, what stays on the chip.
#pragma once

#include "explore/arrangement.h"

namespace snugc::estimate {

struct Outcome {
  Arrangement arrangement;
  NetworkCost cost;
};

// Each kind of locality tries all that the lesser ones do, so it is never worse on the objective. Throws
// Fault::does_not_fit for a layer that has no mapping even by itself.
Outcome arrange(const Network& network, const ExploreOptions& options);

}  // namespace snugc::estimate
