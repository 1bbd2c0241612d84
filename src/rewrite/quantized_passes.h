// The passes behind make_integer(), and the terms that they share.
#pragma once

#include <map>
#include <optional>

#include "rewrite/editor.h"

namespace snugc::quantized {

// For each float constant that is a dequantised one, that one as int8 or int16.
using Originals = std::map<TensorId, Tensor>;

// Below, `type` is that of the activations: int8 or int16.

// Operators that only move or choose values go to the integer side of the conversions around them. No result
// changes, since quantising keeps the order of values.
void move_integers(Graph& graph, const Originals& originals, DType type);

// Arithmetic whose inputs are all dequantised, and whose result is only quantised, becomes integer
// arithmetic.
void compute_integers(Graph& graph, const Originals& originals);

// The bias that gives a 16x8 layer sums of 32 bits if they cannot overflow, and else of 64. It takes the
// place of a float one, or of none.
std::optional<Tensor> int16_bias(const Graph& graph, const Node& layer);

// Whether the node, which may be null, makes integers with one scale from floats.
bool quantizes(const Graph& graph, const Node* node, DType type = DType::int8);

// The integer tensor, with one scale, whose real values this float one holds.
std::optional<TensorId> integer_behind(Editor& editor, TensorId id, const Originals& originals,
                                       DType type = DType::int8);

// A quantised tensor with the name and shape of another.
Tensor integer_like(const Tensor& tensor, Quantization quantization, DType type = DType::int8);

}  // namespace snugc::quantized
