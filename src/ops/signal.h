#pragma once

#include <cstdint>
#include <vector>

namespace snugc {

// For a ScaledLog: log2(1 + x) - x in Q0.16, for x from 0 to 1 in 128 steps.
std::vector<uint16_t> logarithm_table();

}  // namespace snugc
