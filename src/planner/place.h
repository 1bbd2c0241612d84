// The one placer. It sees every buffer of a scheduled plan, and gives each value the nearest memory that
// holds it, those that gain the most first. Buffers for weights compete for the nearest memory in the same
// way.
#pragma once

#include <cstdint>
#include <vector>

#include "plan/plan.h"

namespace snugc {

struct PlaceOptions {
  // The most that may be alive at once in each writable memory, nearest first. The last takes whatever is
  // left, even if that is more.
  std::vector<int64_t> caps_bytes;
  // Values that the scheduler counted on being far. They get what the others leave.
  std::vector<ValueId> deferred;
  // First moves what lowers the peak of the farther memories, for when space matters more than time.
  bool relieves_far = false;
  bool buffers_weights = true;
};

// The cycles of its bindings then include the waits for memory.
Plan with_waits(const Program& program, Plan plan);

// Takes a plan that has all its buffers in the nearest memory, and gives one with waits.
Plan place(const Program& program, Plan plan, const PlaceOptions& options);

}  // namespace snugc
