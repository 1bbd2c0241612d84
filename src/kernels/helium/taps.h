#pragma once

#include <string>

#include "kernels/helium/routine.h"
#include "kernels/layers.h"

namespace snugc::helium {

// A routine that reads its input through a table with a pointer for each tap.
struct TapsRoutine {
  PixelRoutine routine;
  Slices slices;
  Constant weights;
  int pixels_at_once = 1;
};

// The kernel that scans the image with it: runtime/helium/taps.c.
Kernel taps_kernel(std::string name, const ConvLayer& layer, const TapsRoutine& routine,
                   const Prices& prices);

}  // namespace snugc::helium
