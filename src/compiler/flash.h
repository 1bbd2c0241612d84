// Flash has a price, in cycles for each byte, which kernels and the planner both heed. It is low, unless the
// model would not fit: then it is the least that makes it fit.
#pragma once

#include <functional>

#include "compiler/compiler.h"

namespace snugc {

// With the price, and the storage of weights, that suit the goal.
CompileOptions with_usual_thrift(CompileOptions options, const Graph& graph);

// Throws Fault::does_not_fit if no plan could help.
void check_weights_fit(const Graph& graph, const CompileOptions& options);

// `build` plans for a compilation's options, and gives its flash if it fits the RAM. The result is the
// fastest found that fits the flash too, or else the smallest.
using Build = std::function<std::optional<int64_t>(Compilation&)>;
void fit_flash(Compilation& result, const Build& build);

// Throws Fault::does_not_fit, with the size that does fit and what takes it.
void check_flash(const Compilation& result);

}  // namespace snugc
