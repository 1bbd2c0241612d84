// How a layer's loops may be spread over the array.
#pragma once

#include <vector>

#include "explore/layer.h"

namespace snugc::estimate {

// What the mapping gives, within the limits of the array and its innermost memories. Dimensions that it
// leaves open are filled in up to `count` ways: the best utilised, as ZigZag chooses them, or else those that
// leave the fewest cycles, where a dimension may take two loops.
std::vector<Unrolling> candidate_unrollings(const Hardware& hardware, const Nest& nest, bool as_zigzag,
                                            size_t count);

}  // namespace snugc::estimate
