// The layer and RMS normalisations of int8, whose scale and bias are float constants. TensorFlow Lite Micro
// has none, so this arithmetic is our own. It errs by far less than a step before its one rounding.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "graph/graph.h"

namespace snugc {

constexpr int norm_step_bits = 12;

// A normalised value n has `fraction_bits`. Its result is ((n * gain >> 32) + bias) >> norm_step_bits.
struct NormScaling {
  bool centres = true;
  int32_t zero_point = 0;
  int fraction_bits = 0;
  uint64_t epsilon = 0;  // times depth^2, in squared steps of 1/64
  std::vector<int32_t> gains, biases;
};

// Throws Fault::unsupported if the constants do not fit.
NormScaling norm_scaling(const Graph& graph, const Node& node);

// From stored values to stored values.
void normalize_steps(const NormScaling& scaling, std::span<int32_t> vector);

}  // namespace snugc
