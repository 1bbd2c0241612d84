// A .tflite file as TensorFlow Lite Micro's memory planner sees it, and the way to hand that a plan. Its
// operators need not be ones that snugc supports.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/integers.h"

namespace snugc::tflite {

// Bytes of TFLM's arena. Time 0 is before the run, and operator i runs at time i + 1.
struct ArenaUse {
  std::vector<int> tensors;  // of the first subgraph: one and its reshapes, or none for a kernel's scratch
  int64_t bytes = 0;
  Range times;
};

std::vector<ArenaUse> arena_uses(const SharedBytes& model);

// What to write before the model's own bytes. Together they are the same model with this plan, in place of
// any that it had. There is an offset for each of `uses`.
std::string offline_plan_prefix(const SharedBytes& model, const std::vector<ArenaUse>& uses,
                                const std::vector<int64_t>& offsets_bytes);

}  // namespace snugc::tflite
