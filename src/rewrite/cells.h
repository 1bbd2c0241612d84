// Finds the LSTM, GRU or plain recurrent cell in the float arithmetic that exporters spell it with.
#pragma once

#include <optional>
#include <vector>

#include "rewrite/steps.h"

namespace snugc {

struct Cell {
  Recurrent op;
  int64_t batch = 1;
  // Among the carried values.
  int hidden = 0;
  std::optional<int> memory;
  // A Recurrent's constant inputs, in order.
  std::vector<Tensor> weights;
};

// Nothing, unless all that the body carries is one cell's state, and its one other input is that cell's.
std::optional<Cell> find_cell(const Steps& steps);

// Exporters fold the zeros that a sequence starts from into its first step. If `graph` computes the first
// carried values by such a step of the same cell, this gives the tensor that it reads.
std::optional<TensorId> input_of_first_step(const Steps& steps, const Graph& graph);

}  // namespace snugc
