// The walk over one window in a snug_pool_loop; see runtime/common/pools.h.
#pragma once

#include <string_view>

#include "kernels/drivers.h"
#include "kernels/thumb/routine.h"

namespace snugc::thumb {

// Goes through the rows from `entry` to `table_end`, and through each from `last_tap` down. `take_tap` reads
// [from, tap], and the register `pixel_bytes` holds the step between taps. It uses labels 3 and 4.
void write_pool_window(Routine& r, std::string_view pixel_bytes, const Routine::Writer& take_tap,
                       LoopCost& cost);

}  // namespace snugc::thumb
