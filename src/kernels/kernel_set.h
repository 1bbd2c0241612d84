#pragma once

#include <vector>

#include "kernels/layers.h"
#include "kernels/learned.h"
#include "program/kernel.h"

namespace snugc {

// The kernels of one instruction set. Each function returns its candidates for a layer, which trade
// scratch for speed; the planner chooses. Where a set has none, the portable kernel runs.
struct KernelSet {
  std::vector<Kernel> (*conv)(const ConvLayer&) = nullptr;
  std::vector<Kernel> (*depthwise)(const ConvLayer&) = nullptr;
  std::vector<Kernel> (*partial_dense)(const PartialDenseLayer&) = nullptr;
  std::vector<Kernel> (*add)(const AddLayer&) = nullptr;
  // The portable kernels for these are more general, so lowering falls back on them itself.
  std::vector<Kernel> (*binary)(const BinaryLayer&) = nullptr;
  std::vector<Kernel> (*pool)(const PoolLayer&) = nullptr;
  std::vector<Kernel> (*fold)(const FoldLayer&) = nullptr;
  std::vector<Kernel> (*finish_sums)(const SumsLayer&) = nullptr;
  std::vector<Kernel> (*lookup)(const LookupLayer&) = nullptr;
  std::vector<Kernel> (*quantize)(const QuantizeLayer&) = nullptr;
  bool copies_vectors = false;

  // Of snug_copy_bytes().
  int64_t copy_cycles(int64_t bytes) const {
    return bytes == 0 ? 0 : copies_vectors ? 4 + (bytes + 15) / 16 * 3 : 20 + bytes * 6 / 10;
  }
  int float_lanes = 1;     // of a vector register
  bool updatable = false;  // no kernel's code may depend on weights or quantisation
  bool sticks = false;     // float weights are stickified
};

KernelSet portable_kernels();
KernelSet avx2_kernels();    // x86-64, with a plain C path for every other host
KernelSet dsp_kernels();     // Armv7E-M, as in Cortex-M4
KernelSet helium_kernels();  // Armv8.1-M, as in Cortex-M55

// The candidates of a tuned set for a layer, or else the portable ones, if the portable set has that kind.
template <typename Layer>
std::vector<Kernel> select_kernels(const KernelSet& tuned,
                                   std::vector<Kernel> (*KernelSet::*kind)(const Layer&),
                                   const Layer& layer) {
  std::vector<Kernel> kernels = tuned.*kind ? (tuned.*kind)(layer) : std::vector<Kernel>();
  const auto portable = portable_kernels().*kind;
  if (kernels.empty() && portable) kernels = portable(layer);
  for (Kernel& kernel : kernels) {
    if (tuned.updatable) kernel = with_learned_parameters(std::move(kernel));
  }
  return kernels;
}

}  // namespace snugc
