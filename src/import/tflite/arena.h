#pragma once

#include <vector>

#include "import/tflite/file.h"
#include "import/tflite/offline_plan.h"

namespace snugc::tflite {

// Follows the operators from the first subgraph on, as TensorFlow Lite Micro does before it plans.
std::vector<ArenaUse> trace_arena(const File& first);

}  // namespace snugc::tflite
