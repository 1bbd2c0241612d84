#pragma once

#include <vector>

#include "explore/hardware.h"

namespace snugc::estimate {

// A memory's energies and area follow its new size and width, unless they are among the changes too. Throws
// Fault::invalid.
Hardware with_overrides(Hardware hardware, const std::vector<HardwareOverride>& changes);

}  // namespace snugc::estimate
