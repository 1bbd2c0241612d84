// How tensors are cut into rows.
#pragma once

#include <cstdint>

#include "graph/graph.h"

namespace snugc {

// The first that is longer than 1, or else the last. The shape has an axis.
int first_long_axis(const Shape& shape);

// How many leading axes count rows when nothing else has a say: the batch and the height of an
// image, or the time of a signal. Never the last axis.
int natural_row_axes(const Shape& shape);
int64_t natural_rows(const Shape& shape);

// An image that is one row high is turned on end, so that it streams along its width.
bool streams_along_width(const Shape& input, const Shape& output, const Window& window);

// The rows that suit the first reader of each tensor, seen through reshapes and functions of one value.
IdVector<TensorId, int64_t> preferred_rows(const Graph& graph);

}  // namespace snugc
