// What the weights alone say about the values of each channel.
#pragma once

#include <vector>

#include "graph/graph.h"
#include "ops/fixed_point.h"

namespace snugc {

// An int8 convolution with one group, a depthwise one with one filter a channel, or a dense layer: its
// weights as [rows, taps, columns], where a column is a channel of the input.
struct WeightGrid {
  int64_t rows = 1;  // output channels; 1 for a depthwise convolution
  int64_t taps = 1;
  int64_t columns = 1;
  bool is_depthwise = false;
  bool reads_padding = false;
};
std::optional<WeightGrid> weight_grid(const Graph& graph, const Node& node);

// For each index of an int8 tensor's last axis, limits that its stored values never leave.
IdVector<TensorId, std::vector<Clamp>> channel_ranges(const Graph& graph);

}  // namespace snugc
