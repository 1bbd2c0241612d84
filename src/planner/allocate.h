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

Packing packing_of(const Program& program, const Plan& plan);

// Fills in every offset and every memory's size.
Plan allocate(const Program& program, Plan plan, const Packing& packing, const alloc::Solution& solution);

}  // namespace snugc
