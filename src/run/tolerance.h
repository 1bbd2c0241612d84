// How far an element may be from its reference. One scale for a whole tensor would let a detector's scores
// hide behind its boxes, so each element is held to the smallest of the slices that it lies in: its channel,
// its row, and so on.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "graph/graph.h"

namespace snugc {

// Kernels and other runtimes order their arithmetic differently.
constexpr double default_float_tolerance = 2e-4;

class Tolerance {
 public:
  // `given` is a share of the scale. For integers, which must otherwise be equal, 1 or more counts steps.
  Tolerance(const Tensor& tensor, std::span<const uint8_t> reference, std::optional<double> given = {});

  double scale(int64_t index) const;
  double allowed(int64_t index) const { return steps_ + (share_ > 0 ? share_ * scale(index) : 0); }

 private:
  struct Axis {
    int64_t stride = 1;
    std::vector<double> scales;
  };
  double share_ = 0;
  double steps_ = 0;
  double largest_ = 0;
  std::vector<Axis> axes_;
};

}  // namespace snugc
