// The constants of the layers that sum products, and of pools and resizes, in every type. All take a node
// that has passed check_node(), and none reads a constant.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "graph/graph.h"
#include "ops/fixed_point.h"
#include "ops/scaling.h"

namespace snugc {

// How a convolution, a dense layer or a product of matrices sums. The bias is added last.
enum class Arithmetic {
  int8,         // in 32 bits, wrapping
  int8_offset,  // the same, and the weights have zero points
  int16,        // by int8 weights, in 32 bits, wrapping; an int32 bias selects it
  int16_wide,   // by int8 weights, in 64 bits
  int16_int16,  // in 64 bits
  float32,      // each product and each sum rounded, in the order of the weights and in blocks
  hybrid,       // the same by int8 weights, whose scale multiplies the sum
};
Arithmetic arithmetic_of(const Graph& graph, const Node& node);

// Nothing, if the two cannot be multiplied.
std::optional<Shape> product_shape(const MatMul& matmul, const Shape& first, const Shape& second);

// A 64-bit sum is multiplied by `fraction` and divided by 2^shift, with ties upward.
struct WideMultiplier {
  int32_t fraction = 0;
  int32_t shift = 1;
};
WideMultiplier to_wide(Multiplier multiplier);

// The limits of an output of any type, as stored.
RealClamp stored_range(Activation activation, const Tensor& output);

// Where an output row or column of a Resize reads. Nearest uses `low` alone, and `high` equals it. Bilinear
// gives `high` a share in [0, 1), and `low` the rest; for integers it is a multiple of 1 / resize_shares. The
// share is 0 unless `high` is `low` + 1. Both indices lie in the input, and never fall as the output index
// rises.
constexpr int64_t resize_shares = 1024;
struct ResizeTap {
  int32_t low = 0;
  int32_t high = 0;
  float share = 0;
};
// `axis` is 1 for rows and 2 for columns.
std::vector<ResizeTap> resize_taps(const Resize& resize, const Tensor& input, const Shape& output, int axis);

}  // namespace snugc
