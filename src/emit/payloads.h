#pragma once

#include "plan/plan.h"

namespace snugc {

// Encodes the NPU's steps of a verified plan, and adds the commands to its constants.
void add_payloads(const Program& program, Plan& plan);

}  // namespace snugc
