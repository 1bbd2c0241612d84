#pragma once

#include "target/target_file.h"

namespace snugc {

// For a choice that names an NPU. Its memories are those of the Vela file that it names, or else of one of
// Vela's stock systems.
Target load_npu_target(const TargetChoice& choice);

}  // namespace snugc
