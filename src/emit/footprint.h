// The flash and the stack that a module takes: upper estimates for GCC 12 at -O2.
#pragma once

#include <cstdint>

#include "emit/emit.h"

namespace snugc {

// Its code includes the library routines that it calls.
Footprint footprint_of(const Module& module);

// Of its tables and the loop that runs them, without the kernels.
Footprint schedule_footprint(const Module& module);

// The constants too.
int64_t flash_bytes(const Module& module, const Footprint& footprint);

}  // namespace snugc
