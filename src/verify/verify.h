#pragma once

#include "plan/plan.h"
#include "program/program.h"

namespace snugc {

// Replays a plan against the tables that the generated code will read, and proves that each read
// finds the bytes that its producer wrote, that no step writes over what it or a later step reads,
// and that everything is aligned and in bounds. It uses neither the planner's code nor its lifetimes.
// Throws Fault::internal, naming the step.
void verify(const Program& program, const Plan& plan);

}  // namespace snugc
