// The integer constants of each operator, derived in one place for the interpreter and for lowering.
// All take a node that has passed check_node().
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "graph/graph.h"
#include "ops/fixed_point.h"

namespace snugc {

Clamp activation_clamp(Activation activation, const Tensor& output);

// Conv, DepthwiseConv, TransposedConv, Dense and MatMul: one per output channel.
std::vector<Multiplier> channel_multipliers(const Graph& graph, const Node& node);

// With a and b less their zero points, and before the output's zero point and clamp:
//   add, sub   rescale(rescale(a << 20, first) +- rescale(b << 20, second), output)
//   mul        rescale(a * b, output)
//   prelu      a >= 0 ? rescale(a, first) : rescale(a * b, second)
//   div        rescale(a / b, output), with the quotient held to 31 bits
//   squared_difference  rescale((rescale(a << 7, first) - rescale(b << 7, second))^2, output)
//   comparisons         rescale(a << 20, first) against rescale(b << 20, second)
// Those shifts are int8's: see headroom_bits(). The exponents of add and sub are never positive. Minimum and
// maximum compare stored values, and use none of these.
struct BinaryScaling {
  Multiplier first;
  Multiplier second;
  Multiplier output;
};
BinaryScaling binary_scaling(const Graph& graph, const Node& node);

// Applies to (sum - count * zero point), and includes the division by the count.
Multiplier mean_multiplier(const Graph& graph, const Node& node);

// Entry d is the Q0.31 exponential of an input that lies d below its row's maximum; 0 past the cutoff.
std::array<int32_t, 256> softmax_exponentials(const Graph& graph, const Node& node);

}  // namespace snugc
