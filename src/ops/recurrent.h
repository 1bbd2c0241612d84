// The sizes and integer constants of Recurrent and Svdf, for the interpreter and for lowering.
// All take a node that has passed check_node().
#pragma once

#include <array>
#include <cstdint>

#include "graph/graph.h"
#include "ops/fixed_point.h"

namespace snugc {

struct RecurrentSize {
  int64_t steps, batch, inputs, units, gates;
};
RecurrentSize recurrent_size(const Graph& graph, const Node& node);

// Which input has the biases that go with the hidden state, if any does.
std::optional<int> hidden_biases_input(const Node& node);

// An LSTM may also be in integers: int8 activations with int32 biases, or int16 with int64; int8 weights with
// a scale for each row, equal throughout a gate; and int16 cells. Its output is quantised as its hidden state
// is. Each of a gate's two sums is rescaled to Q3.12 and saturated, and the activations give Q0.15.
struct LstmScaling {
  std::array<Multiplier, 4> of_input, of_hidden;
  Multiplier update;  // of the input gate times the cell gate
  Multiplier output;  // of the output gate times the tanh of the cell
  Clamp cell;
  // cell * factor / 2^shift, with ties upward, is in the steps that tanh16() takes.
  int32_t cell_factor = 3;
  int cell_shift = 0;
};
LstmScaling lstm_scaling(const Graph& graph, const Node& node);

struct SvdfSize {
  int64_t batch, inputs, filters, memory, units;
};
SvdfSize svdf_size(const Graph& graph, const Node& node);

// An int8 SVDF has an int8 or int16 history, time weights of that type, an int32 bias and no activation. A
// new value of the history is saturated before its zero point is added, and then wraps.
struct SvdfScaling {
  Multiplier feature, output;
};
SvdfScaling svdf_scaling(const Graph& graph, const Node& node);

}  // namespace snugc
