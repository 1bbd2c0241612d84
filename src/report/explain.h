// Why the plan is as it is, in the user's terms.
#pragma once

#include <string>

#include "report/report.h"

namespace snugc {

PeakReport explain_peak(const Module& module, MemoryId memory);
std::string explain_cascade_end(const Module& module, size_t cascade);

}  // namespace snugc
