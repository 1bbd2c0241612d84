// Why the plan is as it is, in the user's terms.
#pragma once

#include <string>

#include "report/report.h"

namespace snugc {

PeakReport explain_peak(const Module& module, MemoryId memory);
std::string explain_cascade_end(const Module& module, size_t cascade);

// For those that a flag would make integers, if they take much of the peak.
std::vector<std::string> advice_on_float_ports(const Module& module, MemoryId memory);

}  // namespace snugc
