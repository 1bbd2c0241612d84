// An NPU copies weights into SRAM while it computes, one copy at a time. The search counts on the copies that
// pay even if the NPU waits for them. This starts those earlier, and adds the ones that pay only when hidden,
// wherever the allocator has left a gap for long enough.
#pragma once

#include "alloc/alloc.h"
#include "plan/plan.h"

namespace snugc {

// Allocates a plan as `solution` says, with copies in no more than `room_bytes`, and estimates its time.
Plan allocate_with_prefetches(const Program& program, Plan plan, const alloc::Solution& solution,
                              int64_t room_bytes);

}  // namespace snugc
