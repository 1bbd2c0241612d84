#pragma once

#include <vector>

#include "kernels/layers.h"
#include "program/kernel.h"

namespace snugc {

// The kernels of one instruction set. Each function returns its candidates for a layer, which trade
// scratch for speed; the planner chooses. Where a set has none, the portable kernel runs.
struct KernelSet {
  std::vector<Kernel> (*conv)(const ConvLayer&) = nullptr;
  std::vector<Kernel> (*depthwise)(const ConvLayer&) = nullptr;
  std::vector<Kernel> (*partial_dense)(const PartialDenseLayer&) = nullptr;
  std::vector<Kernel> (*add)(const AddLayer&) = nullptr;
};

KernelSet portable_kernels();
KernelSet dsp_kernels();     // Armv7E-M, as in Cortex-M4
KernelSet helium_kernels();  // Armv8.1-M, as in Cortex-M55

}  // namespace snugc
