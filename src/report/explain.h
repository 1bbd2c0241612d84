// Why the plan is as it is, in the user's terms.
#pragma once

#include <string>

#include "report/report.h"

namespace snugc {

// The imported node that a task mainly stands for. The task must have nodes.
int principal_operator(const Module& module, const Task& task);

PeakReport explain_peak(const Module& module);
std::string explain_cascade_end(const Module& module, size_t cascade);

}  // namespace snugc
