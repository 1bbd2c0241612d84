#pragma once

#include "plan/plan.h"

namespace snugc {

// Allocates a layer-by-layer plan anew, so that two buffers either start at one offset or share no byte. Each
// such offset is a storage, as large as its largest buffer. A task's scratch is one buffer for all its steps.
Plan allocate_in_storages(const Program& program, Plan plan);

}  // namespace snugc
