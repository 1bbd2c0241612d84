// A .tflite file as TensorFlow Lite Micro's memory planner sees it, and the way to hand that a plan. Its
// operators need not be ones that snugc supports.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/integers.h"

namespace snugc::tflite {

// Bytes of TFLM's arena. Time 0 is before the run, and each operator takes a tick, in whatever subgraph.
struct ArenaUse {
  std::optional<int> tensor;  // counted through all subgraphs; none for a reference kernel's scratch
  int64_t bytes = 0;
  Range times;
  std::optional<int> reshapes;  // the use that it may lie on, since TFLM's RESHAPE then copies nothing
  std::optional<int64_t> offset_bytes;  // if the plan places it; TFLM places the rest
};

// In the order in which TFLM's planner is given them, and with any plan that the model has.
std::vector<ArenaUse> arena_uses(const SharedBytes& model);

// What to write before the model's own bytes. Together they are the same model with this plan, in place of
// any that it had.
std::string offline_plan_prefix(const SharedBytes& model, const std::vector<ArenaUse>& uses);

}  // namespace snugc::tflite
