// NumPy's vocabulary on values, in which translators are written. Each function works on its operands as they
// are stored, and infers its result's shape. Axes are the model's, and not negative.
//
// These add nodes, and C++ evaluates operands in any order. So that every compiler gives the same graph, at
// most one operand of an expression may itself be such a call.
#pragma once

#include <string_view>

#include "import/axes.h"
#include "import/onnx/value.h"

namespace snugc::onnx {

using Integers = std::vector<int64_t>;

// Constants.

template <typename T>
Value constant(Builder& builder, DType type, const Shape& shape, const std::vector<T>& elements) {
  return builder.add({.type = type, .shape = shape, .constant = owned_constant(elements)});
}
Value integer_list(Builder& builder, const Integers& elements);
// Of the type of `like`. An integer type takes the nearest value that it has.
Value scalar(const Value& like, double number);
// These throw unless the value is a constant of a fitting type. `role` is for messages.
Integers integers_of(const Value& value, std::string_view role);
std::vector<float> reals_of(const Value& value, std::string_view role);

// Checks.

void expect_type(const Value& value, DType type, std::string_view role);
void expect_shape(const Value& value, const Shape& shape, std::string_view role);
void expect_rank(const Value& value, int least, int most, std::string_view role);
// Throws unless it has one element.
Value as_scalar(const Value& value, std::string_view role);
std::vector<int> resolve_axes(const Integers& axes, int rank);
// The product of the extents of the axes [first, end).
int64_t extent_of(const Value& value, int first, int end);

// The value as a tensor of plain numbers: ONNX computes with integers whatever they stand for.
TensorId numbers_of(const Value& value);
// An operator whose operands are in their own order, and whose output has the first one's type.
Value apply(Operator op, const Values& operands, Shape shape);
// One that takes each element by itself, and so keeps any layout.
Value map(Operator op, const Value& value, DType type, const Quantization& quantization = {});
// One that works along its operand's last axis, here `axis`, and makes that `extent` long.
Value along(Operator op, const Value& value, int axis, int64_t extent, const Values& others = {});

// Arithmetic, with broadcasting.

Value unary(Unary::Kind kind, const Value& value, float alpha = 0, float beta = 0);
Value binary(Binary::Kind kind, const Value& a, const Value& b);
Value binary(Binary::Kind kind, const Value& a, double b);
Value where(const Value& condition, const Value& a, const Value& b);
Value cast(const Value& value, DType type);

Value operator+(const Value& a, const auto& b) { return binary(Binary::Kind::add, a, b); }
Value operator-(const Value& a, const auto& b) { return binary(Binary::Kind::sub, a, b); }
Value operator*(const Value& a, const auto& b) { return binary(Binary::Kind::mul, a, b); }
Value operator/(const Value& a, const auto& b) { return binary(Binary::Kind::div, a, b); }

// These keep each axis that they reduce, with extent 1.
Value reduce(Reduce::Kind kind, const Value& value, const std::vector<int>& axes);
Value mean(const Value& value, const std::vector<int>& axes);
Value arg_extreme(ArgExtreme op, const Value& value);

// As NumPy's, with an optional bias for each column.
Value matmul(const Value& a, const Value& b, const std::optional<Value>& bias = std::nullopt);

// Movement.

Value squeezed(const Value& value, const std::vector<int>& axes);
Value unsqueezed(const Value& value, int axis);
// With leading axes of extent 1.
Value with_rank(const Value& value, int rank);
// A list with one element for each channel, shaped to broadcast over [batch, channel, ...] of this rank.
Value per_channel(const Value& list, int rank);
Value swapped(const Value& value, int axis, int other);

Value broadcast(const Value& value, const Shape& shape);
Value slice(const Value& value, const Integers& first, const Integers& step, const Shape& shape);
Value slice(const Value& value, int axis, int64_t first, int64_t count, int64_t step = 1);
Value concat(const Values& parts, int axis);
// A negative amount crops. The fill is 0 unless it is given.
Value pad(const Value& value, const Integers& before, const Integers& after,
          Pad::Mode mode = Pad::Mode::constant, const std::optional<Value>& fill = std::nullopt);
Value gather(const Value& value, const Value& indices, int axis);

}  // namespace snugc::onnx
