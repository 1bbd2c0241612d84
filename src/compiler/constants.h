// What is done to the constants of a finished plan. None of it changes a byte that a kernel reads.
#pragma once

#include "graph/graph.h"
#include "plan/plan.h"

namespace snugc {

// Kernels with the same `weights_origin` get one recipe.
void share_weights_of_one_origin(Program& program, const Plan& plan);

// Constants with equal bytes become one recipe, and so are stored once.
void share_equal_constants(Program& program, const Plan& plan);

// For --eager-constants: each recipe is worked out now, and kept.
void materialize(Graph& graph);
void materialize(Program& program, const Plan& plan);

}  // namespace snugc
