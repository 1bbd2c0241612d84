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
KernelSet avx2_kernels();    // x86-64, with a plain C path for every other host
KernelSet dsp_kernels();     // Armv7E-M, as in Cortex-M4
KernelSet helium_kernels();  // Armv8.1-M, as in Cortex-M55

// The candidates of a tuned set for a layer, or else the portable ones.
template <typename Layer>
std::vector<Kernel> select_kernels(const KernelSet& tuned,
                                   std::vector<Kernel> (*KernelSet::*kind)(const Layer&),
                                   const Layer& layer) {
  std::vector<Kernel> kernels = tuned.*kind ? (tuned.*kind)(layer) : std::vector<Kernel>();
  return kernels.empty() ? (portable_kernels().*kind)(layer) : kernels;
}

}  // namespace snugc
