// Depthwise convolution, 16 channels to a vector. Lane j of qK sums channel 4j + K.
//
// The weights of a vector are the biases of q0 to q3, 16 bytes for each tap, and the factors of q0 to q3.
#pragma once

#include <cstdint>

#include "kernels/helium/rescaling.h"

namespace snugc::helium {

// How the routine sees a layer.
struct Depthwise {
  int channels = 1;  // of the output
  int repeat = 1;    // outputs for each input channel: 1, 2 or 4
  int fold = 1;      // adjacent pixels that count as one, to fill the vectors
  int taps = 1;
  int64_t input_step_bytes = 1;  // from one pixel to the next
  bool is_wide = false;          // every product is widened, since a sum of two could overflow
  Rescaling rescaling;
  // Their zero point has been taken off, so a tap has 16 bits for each even channel, and then for each odd
  // one.
  bool has_wide_weights = false;

  int64_t tap_bytes() const { return has_wide_weights ? 2 * vector_bytes : vector_bytes; }
  // Each tap has a pointer in a register. A widening load cannot use r8.
  bool holds_taps() const { return taps <= (repeat == 1 ? 9 : 8); }
  // By how much the pointers fall short of the next pixels, once they have passed these.
  int64_t gap_bytes() const;
};

// A snug_routine whose input is a table with a pointer for each tap.
PixelRoutine depthwise_routine(const Prices& prices, const Depthwise& layer);

}  // namespace snugc::helium
