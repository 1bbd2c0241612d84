// Fits the calls of a cascade to an input that does not wait.
//
// Rows are made on demand, but a sensor's lines come by the clock. So a line's buffer must be free from the
// call that is running when the line comes, and while the cascade falls behind, such buffers pile up.
//
// They need not pile up as lines. The cascade's first few tasks, its *intake*, often shrink them and take
// little time. Their calls are moved ahead to just after their line has come, so that the backlog is held in
// its smallest form. With a line L, its conversion c, and slow layers x:
//
//   on demand   L0 c0 x0 x0 x0       L1 c1 x1 x1 x1       L2 c2
//   paced       L0 c0 x0 L1 c1 x0 x0 L2 c2 x1 L3 c3 x1 x1
//
// Times are those of the slowest run that is allowed for. A faster one starts no call later, so it is safe
// too.
#pragma once

#include <cstdint>
#include <vector>

#include "planner/cascade.h"

namespace snugc {

struct PacedCalls {
  std::vector<CascadeRun::Call> calls;  // without those for lines that nothing reads
  std::vector<int> openings;            // for each of the receiver's: the call from which its rows may land
};

// `run` is on demand, `cycles` has the estimate of each of its calls, and `receiver` is one of its members.
PacedCalls paced_calls(const Problem& problem, const Design& design, const CascadeRun& run,
                       const std::vector<int64_t>& cycles, int members, int receiver);

}  // namespace snugc
