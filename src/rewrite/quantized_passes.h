// The passes behind make_integer(), and the terms that they share.
#pragma once

#include <map>
#include <optional>

#include "rewrite/editor.h"

namespace snugc::quantized {

// For each float constant that is a dequantised 8-bit one, that one as int8.
using Originals = std::map<TensorId, Tensor>;

// Operators that only move or choose values go to the int8 side of the conversions around them. No result
// changes, since quantising keeps the order of values.
void move_integers(Graph& graph, const Originals& originals);

// Arithmetic whose inputs are all dequantised, and whose result is only quantised, becomes int8 arithmetic.
void compute_integers(Graph& graph, const Originals& originals);

// Whether the node, which may be null, makes int8 values with one scale from floats.
bool quantizes(const Graph& graph, const Node* node);

// The int8 tensor, with one scale, whose real values this float one holds.
std::optional<TensorId> integer_behind(Editor& editor, TensorId id, const Originals& originals);

// An int8 tensor with the name and shape of another.
Tensor int8_like(const Tensor& tensor, Quantization quantization);

}  // namespace snugc::quantized
