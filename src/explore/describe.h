#pragma once

#include "explore/locality.h"

namespace snugc::estimate {

// Fills in the figures: totals, memories, layers and tensors.
void describe(const Network& network, const Outcome& outcome, Exploration& exploration);

}  // namespace snugc::estimate
