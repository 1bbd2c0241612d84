#pragma once

#include <cstdint>

#include "plan/plan.h"

namespace snugc {

// What a weights file adds to the constants.
struct FileLayout {
  int64_t head_bytes = 0;
  int64_t tail_bytes = 0;
  bool has_both_byte_orders = false;  // each constant that has words gets a big-endian twin
};

// Gives an offset to each constant that the plan uses, in order of use. Copies of one recipe share theirs.
void place_constants(const Program& program, Plan& plan, FileLayout file = {});

}  // namespace snugc
