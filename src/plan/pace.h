// What a plan means for an input that does not wait.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "plan/plan.h"

namespace snugc {

// A row lands in its own buffer, which is alive from some steps before the one that waits for it. Together,
// those early buffers are the FIFO.
struct Openings {
  int64_t band_rows = 1;
  // For each band, the steps that must be done before its rows may land; nothing if no step reads them. It
  // ends with the last band that is read.
  std::vector<std::optional<int64_t>> steps;
  int64_t first_step = 0;  // the first wait; a frame is taken only if it starts once the run is there
  int64_t end_row = 0;     // of those bands
};

// These take a program that has a pace.
Openings openings_of(const Program& program, const Plan& plan);

inline int64_t slowed(int64_t cycles, int64_t percent) { return cycles + cycles * percent / 100; }

// Whether every row's place is open in time, if every step takes all its headroom.
bool keeps_pace(const Program& program, const Plan& plan);

// From the start of the first row to the end of the run, as estimated.
int64_t latency_cycles(const Program& program, const Plan& plan);

}  // namespace snugc
