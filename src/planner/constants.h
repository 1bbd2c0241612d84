#pragma once

#include <cstdint>

#include "plan/plan.h"

namespace snugc {

// Bytes that a file format keeps for itself.
struct Margins {
  int64_t head_bytes = 0;
  int64_t tail_bytes = 0;
};

// Gives an offset to each constant that the plan uses, in order of use. Copies of one recipe share theirs.
void place_constants(const Program& program, Plan& plan, Margins margins = {});

}  // namespace snugc
