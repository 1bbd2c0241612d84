#pragma once

#include "program/kernel.h"

namespace snugc {

// Moves the parameters that retraining changes to the front of the kernel's weights. A wrapper puts them back
// before each call.
void move_learned_parameters(Kernel& kernel);

}  // namespace snugc
