// The NPU makes an operation's output a block at a time, in its own memory. The block decides how often
// inputs and weights are fetched, and how long the pipeline takes to fill.
//
// Times follow the analytic model that Arm publishes with Vela, applied to one command. None was measured.
#pragma once

#include <cstdint>

#include "ethos/operation.h"

namespace snugc::ethos {

struct Blocking {
  Extent block;
  // Banks of SHRAM.
  int second_input_start = 0;
  int inputs_end = 0;
  int sums_start = 0;

  // From an idle pipeline, since no operation is let overlap the one before. 0 if no block fits.
  int64_t cycles = 0;
  int64_t constants_cycles = 0;  // of those, that the constants' port is busy
};

// The fastest. A filter's traversal fixes its depth.
Blocking best_blocking(const Npu& npu, const Operation& op);

// The depths that a block may have.
std::vector<int64_t> block_depths(const Npu& npu, int64_t depth);

int64_t transfer_cycles(const Bus& from, const Bus& to, int64_t bytes);

}  // namespace snugc::ethos
