#pragma once

#include <cstdint>

#include "graph/graph.h"

namespace snugc {

// So many seeds in a row cover every pair of an operator and a type.
constexpr int random_function_period = 30;

// Side by side, several operators that work on single values, along axes or by index. Their operands come
// from tables that are rich in zeros, limits, ties and NaNs.
Graph random_functions(uint64_t seed);

}  // namespace snugc
