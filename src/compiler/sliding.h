// A sliding window can keep more rows from run to run, or make more again. Each form is planned, to see.
#pragma once

#include <functional>

#include "compiler/compiler.h"

namespace snugc {

// `plan` plans for a compilation's graph, and says whether it fits. The result is the fastest form that fits,
// or by default the best bargain of time and RAM. If none fits, it is the leanest.
void choose_kept_rows(Compilation& result, const std::function<bool(Compilation&)>& plan);

}  // namespace snugc
