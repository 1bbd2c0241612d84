// The back end for an Ethos-U. Where a CPU's back end writes C, this one describes commands.
#pragma once

#include <string>

#include "ethos/routine.h"
#include "kernels/backend.h"

namespace snugc::ethos {

// A job, or else why there is none.
struct Answer {
  std::string name;
  Job job;
  std::string refusal;
};

Answer translate(const Layer& layer);

// It has still to be tuned.
Kernel kernel_of(Answer answer);

// Copies rows by DMA. Only a U65 can, whatever their size.
Kernel transfer_kernel(int64_t row_bytes);

}  // namespace snugc::ethos
