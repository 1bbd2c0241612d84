#pragma once

#include "accel/locality.h"

namespace snugc::accel {

// Fills in the figures: totals, memories, layers and tensors.
void describe(const Network& network, const Outcome& outcome, Exploration& exploration);

}  // namespace snugc::accel
