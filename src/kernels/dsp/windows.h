// Widens a small window of two pixels straight from its rows: a snug_dsp_window of runtime/dsp/small_conv.h.
#pragma once

#include "kernels/dsp/packing.h"

namespace snugc::dsp {

struct WindowRoutine {
  SourceRef source;
  Work work;
  InputOrder order;
};

// `step_bytes` lead from one pixel's window to the next, and tell how often a word is not aligned.
WindowRoutine window_routine(const Prices& prices, int rows, int row_bytes, int step_bytes);

}  // namespace snugc::dsp
