// The compiler's side of runtime/common/scan.h.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/layers.h"

namespace snugc {

// Input bytes from one pixel of a stretch to the next.
int64_t step_bytes(const Sliding& sliding);

// Whether any tap of any output falls outside the image.
bool is_padded(const Sliding& sliding);

Parameter scan_parameter(const Sliding& sliding);

// Stretches of one kind in a call. Counts are averages over the places where the call could start.
struct Stretches {
  double count = 0;
  int64_t pixels = 0;
  int rows = 0;  // of the window, that fall inside the image
  int columns = 0;
};

// Some work, as often as such an average says.
Work scaled(double count, const Work& work);

// What a driver meets on its way through a layer, for estimates.
class Scan {
 public:
  explicit Scan(const Sliding& sliding);

  std::vector<Stretches> stretches(CallShape call) const;
  // The instructions that finding the input rows takes.
  double strip_instructions(CallShape call) const;

 private:
  double strips(CallShape call) const;

  Sliding sliding_;
  std::vector<Stretches> in_one_row_;
};

}  // namespace snugc
