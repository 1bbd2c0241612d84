// As parameters.h, for the functions of single values and of vectors that are more than an int8 table.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "graph/graph.h"
#include "ops/fixed_point.h"
#include "ops/transcendental.h"

namespace snugc {

// Both limits are included, and either may be infinite.
struct RealClamp {
  float min;
  float max;
};
RealClamp real_clamp(Activation activation);

bool is_comparison(Binary::Kind kind);

// Whether a Binary works on the real numbers that its quantised operands stand for, not on stored values.
bool rescales(const Graph& graph, const Node& node);

// How far quantised operands are shifted left before BinaryScaling's `first` and `second` apply.
int headroom_bits(Binary::Kind kind, DType type);

bool is_ramp(Unary::Kind kind);

// With x less its zero point, and before the output's zero point:
//   relu, relu6, clip   rescale(x, positive)
//   abs                 rescale(|x|, positive)
//   leaky_relu          x >= 0 ? rescale(x, positive) : sign(alpha) * rescale(x, negative)
struct RampScaling {
  Multiplier positive;
  Multiplier negative;
  Clamp clamp;
};
RampScaling ramp_scaling(const Graph& graph, const Node& node);

// The power of two that `scale` is, to within what converters round.
std::optional<int> exponent_of(float scale);

// An int16 logistic or tanh takes x * factor / 2^shift, with ties upward, which counts in steps of 1/12288.
struct SigmoidScaling {
  int32_t factor;
  int shift;
};
SigmoidScaling sigmoid_scaling(Unary::Kind kind, float input_scale);

// For any other function of an int16.
ops::Curve unary_curve(const Graph& graph, const Node& node);

// From the input's steps to the output's.
Multiplier scale_ratio(const Graph& graph, const Node& node);

// Whether both are quantised, and some stored value stands for numbers that are half a step apart or more.
bool differ_in_steps(const Tensor& first, const Tensor& second);

// Scales the distance below a vector's maximum: of int8 to Q5.26, and of int16 to the steps of
// softmax_exponential_curve(). An int8 that lies more than `cutoff` below counts for nothing.
struct SoftmaxScaling {
  Multiplier multiplier;
  int32_t cutoff = 0;
};
SoftmaxScaling softmax_scaling(const Graph& graph, const Node& node);

// In Q0.15: exp(x) over [-10, 0], and 1 / (1 + x) over [0, 1].
ops::Curve softmax_exponential_curve();
ops::Curve softmax_reciprocal_curve();

// The index within an axis of `extent` that a Pad's border shows at `index`, which may lie outside.
int64_t border_source(Pad::Mode mode, int64_t index, int64_t extent);

// Whether a Gather, GatherNd or ScatterNd takes negative indices.
bool counts_from_end(const Operator& op);
// Where along an axis an index of such a node points. Throws Fault::invalid if that is outside.
int64_t resolve_index(const Node& node, int64_t index, int64_t extent);

// A shape as [outer, depth, inner] around one axis.
struct AroundAxis {
  int64_t outer = 1;
  int64_t depth = 1;
  int64_t inner = 1;
};
AroundAxis around_axis(const Shape& shape, int axis);

}  // namespace snugc
