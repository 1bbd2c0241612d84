// Asks the planner that CPU targets use. A workload becomes a program, whose kernels' costs are the mapper's.
#pragma once

#include <functional>
#include <vector>

#include "explore/arrangement.h"

namespace snugc::estimate {

// Those that both take a layer's output and feed the next, in one copy. The last is the outermost.
std::vector<int> tensor_memories(const Hardware& hardware);

// Layer by layer, with every tensor in the outermost memory.
Arrangement plain_arrangement(const Workload& workload);

// Gives `wants_more` an arrangement for each of a falling series of rooms in the nearest memory, until it
// returns false. There is none if no memory on the chip can hold a tensor from one layer to the next.
// `oracle` prices layers.
//
// Shorter bands often overlap better with their transfers. The series and its arrangements do not depend on
// that memory's size, but for where they start, so a larger memory is offered all that a smaller one is.
void propose(const Network& network, Objective objective, bool cascades, Mapper& oracle,
             const std::function<bool(Arrangement)>& wants_more);

}  // namespace snugc::estimate
