// Which tensors move along with a sliding window, and how. Here a tensor's rows are the indices of its axis
// of time. A row is *steady* if no padding reaches it, so that it is later found, unchanged, a hop further
// up:
//
//   input        0 1 2 3 4 5 6 7      with a hop of 1, and a padded convolution of three taps,
//   convolution  . 1 2 3 4 5 6 .      row 5 is the last run's row 6; but rows 0, 6 and 7 must be made
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/integers.h"
#include "graph/graph.h"

namespace snugc::hop {

// Output row r reads `span` input rows, from r / split * stride - pad.
struct Reading {
  int64_t stride = 1;
  int64_t pad = 0;
  int64_t span = 1;
  int64_t split = 1;
  int64_t mirrored = 0;  // rows at each end of the input that its border repeats
};

struct Timeline {
  int axis = 0;
  int64_t rows = 0;
  Range steady;
  int64_t hop = 0;  // in its own rows; 0 only if none is steady
  Reading reading;  // by its writer, of each input that is not constant

  // The steady rows that an earlier run could have made.
  Range old() const { return {steady.first, steady.end - hop}; }
};
using Timelines = std::map<TensorId, Timeline>;

// From the tensor that is the whole window, as far as operators work row by row. Throws Fault::invalid if the
// hop does not suit their strides.
Timelines find_timelines(const Graph& graph, TensorId window);

// What a tensor's writer must do to give some rows.
struct Cut {
  Range input;
  Range output;  // those rows, and any that come with them
};
Cut cut_for(const Timeline& output, int64_t input_rows, Range rows);

// The operator that makes that cut.
Operator cut_operator(Operator op, const Timeline& output, const Cut& cut);

}  // namespace snugc::hop
