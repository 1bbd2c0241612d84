// NAME.weights, whose format docs/weights.md gives: a head, the constants, and a seal.
#pragma once

#include <cstdint>

#include "emit/emit.h"

namespace snugc {

int64_t weights_head_bytes(const Module& module);
constexpr int64_t weights_seal_bytes = 4;

}  // namespace snugc
