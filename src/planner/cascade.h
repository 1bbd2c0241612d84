// Orders the steps of one cascade, and finds how long each band lives.
//
// Rows are made on demand. To make a band, a task first asks the makers of its inputs for the rows
// that it reads. With two 3x3 convolutions a and b, in bands of one row:
//
//   step    a0  a1  b0  a2  b1  a3  b2
//   alive   a0  a0  a0  a0  a0  a1  a1     a never has more than three rows alive
//               a1  a1  a1  a1  a2  a2
//                       a2  a2  a3  a3
//
// A band lives from the step that writes it to the last that reads it. Rolling buffers, a skip
// connection held for a few rows, and an input that is reclaimed as it is read all follow from that.
#pragma once

#include <cstdint>
#include <vector>

#include "plan/plan.h"
#include "planner/design.h"

namespace snugc {

struct CascadeRun {
  struct Call {
    int member = 0;  // counts from the cascade's first task
    Range rows;
  };
  // A value that the cascade reads or writes. Its members' outputs come first, in order.
  struct Track {
    int slot = 0;
    Banding made;     // the rows of each call, if it is a member's output
    Banding banding;  // those that have one lifetime
    int first_life = 0;
    bool kept = false;  // alive after the cascade
  };
  struct Life {
    int born = -1;  // the call that first writes it; -1 if none does
    int last = -1;  // the last call that touches it
    int overwrites = -1;
  };
  std::vector<Call> calls;
  std::vector<Track> tracks;
  std::vector<Life> lives;  // of each band of each track
};

CascadeRun run_cascade(const Problem& problem, const Design& design, const Chain& chain, Range positions);

struct CallCost {
  int64_t cycles = 0;  // with no wait for data
  CachedReads weights;
};
std::vector<CallCost> call_costs(const Problem& problem, const Design& design, const CascadeRun& run,
                                 int members);

// Adds how one track changes the bytes alive at each call, and after the last.
void add_live_changes(const Problem& problem, const CascadeRun& run, int index, int members,
                      std::vector<int64_t>& change_bytes);

struct CascadeCost {
  std::vector<int64_t> member_peaks_bytes;  // the most of its own bytes alive during each member's calls
  int64_t peak_bytes = 0;
  int64_t received_bytes = 0;  // of the values that it reads and does not make
  int64_t cycles = 0;
};

CascadeCost cost_of(const Problem& problem, const Design& design, const CascadeRun& run, int members);

}  // namespace snugc
