// How windows along one axis meet the padding.
#pragma once

#include <cstdint>

#include "base/integers.h"
#include "kernels/layers.h"

namespace snugc::dsp {

struct Borders {
  int64_t outputs = 0;
  Range inner;               // the outputs whose windows stay clear of the padding
  int64_t padding_taps = 0;  // of all outputs together
  double image_taps = 0;     // the others, for each output on average

  Borders(const WindowAxis& axis, int input_extent, int output_extent);

  int64_t outer_outputs() const { return outputs - inner.size(); }
  double inner_share() const { return static_cast<double>(inner.size()) / static_cast<double>(outputs); }
  // Of the pairs of neighbours, those that are both inner.
  double inner_pair_share() const;
};

Borders row_borders(const Sliding& layer);
Borders column_borders(const Sliding& layer);

// Bytes that hold the input's zero point, for taps in the padding to read.
Constant padding_constant(const ConvLayer& layer, int64_t bytes);

}  // namespace snugc::dsp
