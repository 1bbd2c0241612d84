// The inner loops of depthwise convolutions. A strip is a few neighbouring outputs along one axis,
// made for every channel in turn.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/integers.h"
#include "kernels/dsp/rescale.h"

namespace snugc::dsp {

enum class StripKind {
  unrolled,  // along a row, with every row of the window in the image
  looped,    // along a row; rows of the window may be padding
  signal,    // down a signal, with an address for each input
};

// Output o reads the inputs at the positions o * stride + tap * dilation.
struct StripSpec {
  StripKind kind = StripKind::looped;
  int outputs = 1;
  int rows = 1;  // of the window
  int taps = 1;  // in each of them
  int stride = 1;
  int dilation = 1;
  Range inside;  // positions that are not padding; the first of them is at the routine's offset
  int input_channels = 1;
  int multiplier = 1;
  std::optional<int32_t> zero_point;  // without one, it is the word before the weights
  bool has_wide_taps = false;         // of 16 bits, since their zero point has been taken off
  RescaleForm form;
  bool is_unpadded = false;  // its weights are not aligned to words, which costs time

  int64_t positions() const { return int64_t{outputs - 1} * stride + int64_t{taps - 1} * dilation + 1; }
};

struct StripRoutine {
  SourceRef source;
  Work work;                // of one call, with no row in the padding
  Work padding_row_saving;  // for each row that is
};

// How many sums the registers can hold. A Cortex-M7 needs two of them for loads that run ahead.
int most_strip_outputs(timing::Core core, StripKind kind, int taps);

StripRoutine strip_routine(const Prices& prices, const StripSpec& spec);

// For each of one channel's packed weights, the tap that it holds (row * taps + tap), or -1. The channel's
// rescaling constants follow them.
std::vector<int> strip_weight_order(const StripSpec& spec);

// The part of a name for whatever pads, and for how the weights are stored.
std::string numbers_suffix(const StripSpec& spec);

}  // namespace snugc::dsp
