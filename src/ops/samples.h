#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "graph/constant.h"

namespace snugc {

// Some of the first and the last bytes, which tell most constants apart: a layer's start may be biases of
// zero. There are none if they cannot be read. Such a model can still be analysed, and writing it reports the
// fault.
std::optional<std::vector<uint8_t>> sample_of(const Constant& constant);

}  // namespace snugc
