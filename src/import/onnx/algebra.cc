#include "import/onnx/algebra.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "ops/stored.h"
#include "ops/strided.h"

namespace snugc::onnx {
namespace {

Constant data_of(const Value& value, std::string_view role) {
  if (value.empty()) return {};
  if (!value.is_constant()) fail(Fault::unsupported, "its {} is not constant", role);
  return value.builder->tensor(tensor_of(value)).constant.value_or(Constant());
}

Value empty_value(const Value& like, Shape shape) {
  return like.builder->add({.type = like.type, .shape = std::move(shape)});
}

Shape joint_shape(const Shape& a, const Shape& b) {
  const std::optional<Shape> shape = broadcast_shape(a, b);
  if (!shape) fail(Fault::invalid, "{} and {} do not broadcast", to_text(a), to_text(b));
  check_shape(*shape);
  return *shape;
}

// The operand that would cost most to move decides. Of equals, one that is reordered already, as images are.
Frame shared_frame(const Values& operands, int rank) {
  const Value& leader = *std::ranges::max_element(operands, {}, [](const Value& value) {
    return std::tuple(!value.is_constant(), value.size(), !value.layout.empty());
  });
  return leader.is_constant() ? plain_frame(rank) : frame_of(with_rank(leader, rank));
}

Value combine(Operator op, const Values& operands, DType type) {
  Builder& builder = *operands[0].builder;
  Shape shape;
  for (const Value& operand : operands) shape = joint_shape(shape, operand.shape);
  if (element_count(shape) == 0) return builder.add({.type = type, .shape = shape});
  const int rank = static_cast<int>(shape.size());
  const Frame frame = shared_frame(operands, rank);
  std::vector<TensorId> inputs;
  for (const Value& operand : operands)
    inputs.push_back(numbers_of(into_frame(with_rank(operand, rank), frame)));
  const TensorId result =
      builder.emit(std::move(op), inputs, {.type = type, .shape = in_frame(shape, frame)});
  return out_of_frame(builder.value_of(result), frame);
}

// An operator that only moves elements, in `frame`. They keep their quantisation, if all have the same.
Value rearrange(Operator op, const Values& operands, const Frame& frame, const Shape& shape) {
  Builder& builder = *operands[0].builder;
  std::vector<TensorId> inputs;
  for (const Value& operand : operands) inputs.push_back(tensor_of(into_frame(operand, frame)));
  Quantization quantization = builder.tensor(inputs[0]).quantization;
  if (std::ranges::any_of(inputs,
                          [&](TensorId id) { return builder.tensor(id).quantization != quantization; }))
    quantization = {};
  for (TensorId& id : inputs) id = builder.relabel(id, quantization);
  const TensorId result =
      builder.emit(std::move(op), inputs,
                   {.type = operands[0].type, .shape = in_frame(shape, frame), .quantization = quantization});
  return out_of_frame(builder.value_of(result), frame);
}

// `make` gets the places of the axes in the stored tensor.
template <typename Make>
Value collapse(const Value& value, const std::vector<int>& axes, DType type, Make make) {
  const Frame frame = frame_of(value);
  Shape shape = value.shape;
  std::vector<int> places;
  for (const int axis : axes) {
    shape[axis] = 1;
    places.push_back(position_in(frame, axis));
  }
  std::ranges::sort(places);
  const TensorId result = value.builder->emit(make(places), {numbers_of(into_frame(value, frame))},
                                              {.type = type, .shape = in_frame(shape, frame)});
  return out_of_frame(value.builder->value_of(result), frame);
}

// `weights` is [out, in]. Where the vectors are stored in another order, as a flattened image is, the weights
// are put in that order instead.
Value dense(Value vectors, Value weights, const std::optional<Value>& bias) {
  const int last = vectors.rank() - 1;
  const Shape shape = vectors.shape;
  Layout digits = cut(vectors.layout, shape).value_or(Layout());
  std::erase_if(digits, [&](const Digit& digit) { return digit.axis != last; });
  const auto with_stored_order = [&](const Value& value) {
    Shape split(value.shape.begin(), value.shape.end() - 1);
    std::vector<int> order = plain_frame(value.rank() - 1);
    for (const Digit& digit : digits) split.push_back(digit.extent);
    for (const int index : storage_order(digits)) order.push_back(value.rank() - 1 + index);
    return reshaped(transposed(reshaped(value, split), order), value.shape);
  };
  if (digits.size() > 1) {
    vectors = with_stored_order(vectors);
    weights = with_stored_order(weights);
  }
  return along(Dense{}, vectors, last, weights.shape[0], bias ? Values{weights, *bias} : Values{weights});
}

// Whether the value is stored with its last two axes swapped.
bool has_columns_last(const Value& value) {
  const Layout digits = cut(value.layout, value.shape).value_or(Layout());
  return value.shape.back() > 1 && std::ranges::any_of(digits, [&](const Digit& digit) {
           return digit.stride == 1 && digit.axis == value.rank() - 2;
         });
}

Value transposed_matrix(const Value& value) { return swapped(value, value.rank() - 2, value.rank() - 1); }

Value batched_product(const Value& a, const Value& b) {
  Shape shape = joint_shape({a.shape.begin(), a.shape.end() - 2}, {b.shape.begin(), b.shape.end() - 2});
  shape.insert(shape.end(), {a.shape[a.rank() - 2], b.shape.back()});
  const MatMul op{has_columns_last(a), has_columns_last(b)};
  return apply(
      op, {op.transposes_first ? transposed_matrix(a) : a, op.transposes_second ? transposed_matrix(b) : b},
      shape);
}

}  // namespace

Value integer_list(Builder& builder, const Integers& elements) {
  return constant(builder, DType::int64, {std::ssize(elements)}, elements);
}

Value scalar(const Value& like, double number) {
  return with_stored_type(like.type, [&]<typename T>(T) {
    return constant(*like.builder, like.type, {}, std::vector{nearest_stored<T>(number)});
  });
}

Integers integers_of(const Value& value, std::string_view role) {
  const Constant data = data_of(value, role);
  if (value.type == DType::float32) fail(Fault::invalid, "its {} is float32, not an integer", role);
  return with_stored_type(value.type, [&]<typename T>(T) {
    const std::vector<T> elements = data.elements<T>();
    return Integers(elements.begin(), elements.end());
  });
}

std::vector<float> reals_of(const Value& value, std::string_view role) {
  expect_type(value, DType::float32, role);
  return data_of(value, role).elements<float>();
}

void expect_type(const Value& value, DType type, std::string_view role) {
  if (value.type != type)
    fail(Fault::unsupported, "its {} is {}, not {}", role, name_of(value.type), name_of(type));
}

void expect_shape(const Value& value, const Shape& shape, std::string_view role) {
  if (value.shape != shape)
    fail(Fault::invalid, "its {} is {} but should be {}", role, to_text(value.shape), to_text(shape));
}

void expect_rank(const Value& value, int least, int most, std::string_view role) {
  if (value.rank() < least)
    fail(Fault::invalid, "its {} is {} but needs {} axes or more", role, to_text(value.shape), least);
  if (value.rank() > most)
    fail(Fault::unsupported, "its {} is {}; the limit is {} axes", role, to_text(value.shape), most);
}

Value as_scalar(const Value& value, std::string_view role) {
  if (value.size() != 1) fail(Fault::invalid, "its {} is {}, not a scalar", role, to_text(value.shape));
  return reshaped(value, {});
}

std::vector<int> resolve_axes(const Integers& axes, int rank) {
  std::vector<int> resolved;
  for (const int64_t axis : axes) {
    resolved.push_back(resolve_axis(axis, rank));
    if (std::ranges::count(resolved, resolved.back()) > 1)
      fail(Fault::invalid, "it names axis {} twice", axis);
  }
  return resolved;
}

int64_t extent_of(const Value& value, int first, int end) {
  return element_count({value.shape.begin() + first, value.shape.begin() + end});
}

TensorId numbers_of(const Value& value) { return value.builder->relabel(tensor_of(value), {}); }

Value apply(Operator op, const Values& operands, Shape shape) {
  check_shape(shape);
  Builder& builder = *operands[0].builder;
  std::vector<TensorId> inputs(operands.size());
  std::ranges::transform(operands, inputs.begin(), numbers_of);
  return builder.value_of(
      builder.emit(std::move(op), inputs, {.type = operands[0].type, .shape = std::move(shape)}));
}

Value map(Operator op, const Value& value, DType type, const Quantization& quantization) {
  if (value.empty()) return value.builder->add({.type = type, .shape = value.shape});
  Builder& builder = *value.builder;
  const TensorId input = builder.relabel(dequantized(value).tensor, {});
  const Tensor output{.type = type, .shape = builder.tensor(input).shape, .quantization = quantization};
  return {&builder, type, value.shape, builder.emit(std::move(op), {input}, output), value.layout};
}

Value along(Operator op, const Value& value, int axis, int64_t extent, const Values& others) {
  Frame frame = frame_of(value);
  std::erase(frame, axis);
  frame.push_back(axis);
  Values operands{into_frame(value, frame)};
  operands.insert(operands.end(), others.begin(), others.end());
  Shape shape = operands[0].shape;
  shape.back() = extent;
  return out_of_frame(apply(std::move(op), operands, shape), frame);
}

Value unary(Unary::Kind kind, const Value& value, float alpha, float beta) {
  return map(Unary{kind, alpha, beta}, value, value.type);
}

Value binary(Binary::Kind kind, const Value& a, const Value& b) {
  if (a.type != b.type) fail(Fault::invalid, "its inputs are {} and {}", name_of(a.type), name_of(b.type));
  return combine(Binary{kind}, {a, b}, kind >= Binary::Kind::equal ? DType::boolean : a.type);
}

Value binary(Binary::Kind kind, const Value& a, double b) { return binary(kind, a, scalar(a, b)); }

Value where(const Value& condition, const Value& a, const Value& b) {
  return combine(Select{}, {condition, a, b}, a.type);
}

Value cast(const Value& value, DType type) { return value.type == type ? value : map(Cast{}, value, type); }

Value reduce(Reduce::Kind kind, const Value& value, const std::vector<int>& axes) {
  if (axes.empty()) return value;
  if (value.empty() && (kind == Reduce::Kind::sum || kind == Reduce::Kind::product)) {
    Shape shape = value.shape;
    for (const int axis : axes) shape[axis] = 1;
    return broadcast(scalar(value, kind == Reduce::Kind::sum ? 0 : 1), shape);
  }
  return collapse(value, axes, value.type, [&](const std::vector<int>& places) {
    return Reduce{kind, places};
  });
}

Value mean(const Value& value, const std::vector<int>& axes) {
  if (axes.empty()) return value;
  return collapse(value, axes, value.type, [](const std::vector<int>& places) { return Mean{places}; });
}

Value arg_extreme(ArgExtreme op, const Value& value) {
  return collapse(value, {op.axis}, DType::int64, [&](const std::vector<int>& places) {
    return ArgExtreme{op.largest, places[0], op.last_of_equals};
  });
}

Value matmul(const Value& a, const Value& b, const std::optional<Value>& bias) {
  if (a.rank() == 0 || b.rank() == 0 || a.shape.back() != b.shape[std::max(b.rank() - 2, 0)])
    fail(Fault::invalid, "it multiplies {} by {}", to_text(a.shape), to_text(b.shape));
  expect_type(a, DType::float32, "first input");
  if (a.empty() || b.empty()) fail(Fault::unsupported, "it multiplies an empty matrix");
  if (b.rank() == 1) {
    const Value product = matmul(a, unsqueezed(b, 1), bias);
    return squeezed(product, {product.rank() - 1});
  }
  const bool takes_bias = !bias || bias->is_constant();
  if (b.rank() == 2 && b.is_constant() && takes_bias) return dense(a, transposed_matrix(b), bias);
  if (bias) return matmul(a, b) + *bias;
  if (a.rank() == 1) return squeezed(matmul(unsqueezed(a, 0), b), {b.rank() - 2});
  if (a.rank() == 2 && a.is_constant())
    return transposed_matrix(dense(transposed_matrix(b), a, std::nullopt));
  return batched_product(a, b);
}

Value squeezed(const Value& value, const std::vector<int>& axes) {
  Shape shape;
  for (int axis = 0; axis < value.rank(); ++axis) {
    if (std::ranges::count(axes, axis) == 0) shape.push_back(value.shape[axis]);
  }
  return reshaped(value, shape);
}

Value unsqueezed(const Value& value, int axis) {
  Shape shape = value.shape;
  shape.insert(shape.begin() + axis, 1);
  return reshaped(value, shape);
}

Value with_rank(const Value& value, int rank) {
  return value.rank() < rank ? with_rank(unsqueezed(value, 0), rank) : value;
}

Value per_channel(const Value& list, int rank) {
  Shape shape(rank - 1, 1);
  shape[0] = list.size();
  return reshaped(list, shape);
}

Value swapped(const Value& value, int axis, int other) {
  std::vector<int> order = plain_frame(value.rank());
  std::swap(order[axis], order[other]);
  return transposed(value, order);
}

Value broadcast(const Value& value, const Shape& shape) {
  check_shape(shape);
  const Shape joint = joint_shape(value.shape, shape);
  if (element_count(joint) == value.size()) return reshaped(value, joint);
  if (element_count(joint) == 0) return empty_value(value, joint);
  const Value source = with_rank(value, static_cast<int>(joint.size()));
  return rearrange(Broadcast{}, {source}, shared_frame({source}, source.rank()), joint);
}

Value slice(const Value& value, const Integers& first, const Integers& step, const Shape& shape) {
  if (element_count(shape) == 0) return empty_value(value, shape);
  if (shape == value.shape && std::ranges::count(first, 0) == value.rank()) return value;
  Integers steps = step;
  for (int axis = 0; axis < value.rank(); ++axis) steps[axis] = shape[axis] > 1 ? step[axis] : 1;
  const Frame frame = frame_of(value);
  return rearrange(Slice{in_frame(first, frame, 0), in_frame(steps, frame)}, {value}, frame, shape);
}

Value slice(const Value& value, int axis, int64_t first, int64_t count, int64_t step) {
  Integers firsts(value.rank()), steps(value.rank(), 1);
  Shape shape = value.shape;
  std::tie(firsts[axis], steps[axis], shape[axis]) = std::tuple(first, step, count);
  return slice(value, firsts, steps, shape);
}

Value concat(const Values& parts, int axis) {
  Values filled = parts;
  std::erase_if(filled, [](const Value& part) { return part.empty(); });
  const Values& joined = filled.empty() ? parts : filled;
  Shape shape = joined[0].shape;
  int64_t extent = 0;
  for (const Value& part : joined) {
    if (part.rank() == std::ssize(shape) && axis < part.rank()) shape[axis] = part.shape[axis];
    if (axis >= part.rank() || part.shape != shape)
      fail(Fault::invalid, "it joins {} and {} along axis {}", to_text(joined[0].shape), to_text(part.shape),
           axis);
    extent += part.shape[axis];
  }
  shape[axis] = extent;
  check_shape(shape);
  if (filled.size() <= 1) return filled.empty() ? empty_value(parts[0], shape) : filled[0];
  const Frame frame = shared_frame(filled, filled[0].rank());
  return rearrange(Concat{position_in(frame, axis)}, filled, frame, shape);
}

Value pad(const Value& value, const Integers& before, const Integers& after, Pad::Mode mode,
          const std::optional<Value>& fill) {
  Integers first, added;
  Shape kept, shape;
  for (int axis = 0; axis < value.rank(); ++axis) {
    first.push_back(std::max<int64_t>(-before[axis], 0));
    added.push_back(std::max<int64_t>(before[axis], 0));
    kept.push_back(std::max<int64_t>(value.shape[axis] - first[axis] + std::min<int64_t>(after[axis], 0), 0));
    shape.push_back(value.shape[axis] + before[axis] + after[axis]);
  }

  check_shape(shape);
  Value cropped = slice(value, first, Integers(value.rank(), 1), kept);
  if (shape == kept) return cropped;
  const Value border = fill ? reshaped(*fill, {}) : scalar(value, 0);
  if (cropped.empty() && mode == Pad::Mode::constant) return broadcast(border, shape);
  const Frame frame = frame_of(cropped);
  const Constant element = data_of(border, "fill");
  return rearrange(Pad{in_frame(added, frame, 0), element.elements<uint8_t>(), mode}, {cropped}, frame,
                   shape);
}

Value gather(const Value& value, const Value& indices, int axis) {
  Shape shape = value.shape;
  shape.insert(shape.erase(shape.begin() + axis), indices.shape.begin(), indices.shape.end());
  check_shape(shape);
  if (element_count(shape) == 0) return empty_value(value, shape);
  Value list = reshaped(indices, {indices.size()});
  if (indices.is_constant()) {
    const int64_t extent = value.shape[axis];
    std::vector<int32_t> places;
    for (const int64_t index : integers_of(indices, "index")) {
      if (index < -extent || index >= extent) fail(Fault::invalid, "it takes index {} of {}", index, extent);
      places.push_back(static_cast<int32_t>(index < 0 ? index + extent : index));
    }
    const int64_t step = places.size() > 1 ? places[1] - places[0] : 1;
    const auto is_irregular = [&](int32_t a, int32_t b) { return b - a != step; };
    if (step != 0 && std::ranges::adjacent_find(places, is_irregular) == places.end())
      return reshaped(slice(value, axis, places[0], indices.size(), step), shape);
    list = constant(*value.builder, DType::int32, list.shape, places);
  }
  Builder& builder = *value.builder;
  const Frame frame = frame_of(value);
  const std::vector<TensorId> inputs{tensor_of(into_frame(value, frame)), numbers_of(list)};
  Tensor output{.type = value.type,
                .shape = in_frame(value.shape, frame),
                .quantization = builder.tensor(inputs[0]).quantization};
  output.shape[position_in(frame, axis)] = indices.size();
  const TensorId result = builder.emit(Gather{position_in(frame, axis)}, inputs, output);
  return reshaped(out_of_frame(builder.value_of(result), frame), shape);
}

}  // namespace snugc::onnx
