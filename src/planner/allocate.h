#pragma once

#include <cstdint>
#include <vector>

#include "alloc/alloc.h"
#include "plan/plan.h"

namespace snugc {

// A plan's buffers as the allocator sees them.
struct Packing {
  struct Place {
    int group = 0;
    int64_t offset_bytes = 0;
  };
  std::vector<alloc::Group> groups;
  std::vector<Place> places;  // of each buffer
};

// Of the buffers in one memory.
Packing packing_of(const Program& program, const Plan& plan, MemoryId memory = arena_memory);

// Its goal and its effort never depend on a budget.
alloc::Solution solve(const Packing& packing);

// Gives one memory its size, and what lies there its offsets.
void write_offsets(const Program& program, Plan& plan, MemoryId memory, const Packing& packing,
                   const alloc::Solution& solution);

// Fills in every offset and every memory's size. `known` saves solving the nearest memory again.
Plan allocate(const Program& program, Plan plan, const std::optional<alloc::Solution>& known = {});

}  // namespace snugc
