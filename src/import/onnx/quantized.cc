// Quantised operators are taken literally: dequantise, compute in float, quantise. make_integer() then finds
// the integer operators in that.
#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "import/onnx/tensors.h"
#include "import/onnx/translators.h"

namespace snugc::onnx {
namespace {

// real = scale * (stored - zero), with one of each for the tensor, for each index of `axis`, or for each
// block.
struct Affine {
  Value scale;
  std::optional<Value> zero;
  int64_t axis = 0;
  int64_t block_size = 0;

  bool is_uniform() const { return scale.size() == 1; }
};

Affine read_affine(Call& call, int scale_index, int64_t axis = 0) {
  Affine affine{call.input(scale_index), call.optional_input(scale_index + 1), axis};
  expect_type(affine.scale, DType::float32, "scale");
  if (affine.zero && affine.zero->size() != 1) expect_shape(*affine.zero, affine.scale.shape, "zero point");
  return affine;
}

// A scale or a zero point in a shape that broadcasts over `value`.
Value spread(const Value& parameter, const Affine& affine, const Value& value) {
  if (parameter.size() == 1) return reshaped(parameter, {});
  const int axis = resolve_axis(affine.axis, value.rank());
  if (affine.block_size == 0) {
    expect_shape(parameter, {value.shape[axis]}, "scale");
    return per_channel(parameter, value.rank() - axis + 1);
  }
  Shape blocks = value.shape;
  blocks[axis] = (blocks[axis] + affine.block_size - 1) / affine.block_size;
  expect_shape(parameter, blocks, "scale");
  Integers indices(value.shape[axis]);
  for (int64_t i = 0; i < std::ssize(indices); ++i) indices[i] = i / affine.block_size;
  return gather(parameter, integer_list(*value.builder, indices), axis);
}

// Nothing, if a Convert node cannot stand for it.
std::optional<Quantization> as_quantization(const Affine& affine, const Value& value, DType type) {
  if (!affine.scale.is_constant() || (affine.zero && !affine.zero->is_constant()) || value.empty())
    return std::nullopt;
  Quantization quantization{reals_of(affine.scale, "scale")};
  if (!affine.is_uniform()) {
    if (affine.block_size > 0 || !value.is_constant()) return std::nullopt;
    quantization.axis = resolve_axis(affine.axis, value.rank());
    expect_shape(affine.scale, {value.shape[quantization.axis]}, "scale");
  }
  if (!std::ranges::all_of(quantization.scales,
                           [](float scale) { return scale > 0 && std::isfinite(scale); }))
    return std::nullopt;
  const Integers zeros = affine.zero ? integers_of(*affine.zero, "zero point") : Integers{0};
  if (type == DType::int32 && (!value.is_constant() || std::ranges::count(zeros, 0) < std::ssize(zeros)))
    return std::nullopt;
  if (std::ranges::count(zeros, zeros[0]) == std::ssize(zeros)) {
    quantization.zero_point = static_cast<int32_t>(zeros[0]);
  } else {
    quantization.zero_points.assign(zeros.begin(), zeros.end());
  }
  return quantization;
}

Value with_pending(Value value, const Quantization& quantization) {
  value.type = DType::float32;
  value.pending = quantization;
  value.has_four_bits = false;
  return value;
}

Value dequantize(const Value& value, const Affine& affine) {
  if (value.type == DType::float32 || value.type == DType::int64 || value.type == DType::boolean)
    fail(Fault::invalid, "it dequantises {}", name_of(value.type));
  if (affine.zero) expect_type(*affine.zero, value.type, "zero point");
  Builder& builder = *value.builder;
  if (const std::optional<Quantization> quantization = as_quantization(affine, value, value.type)) {
    if (!affine.is_uniform()) return with_pending(builder.value_of(numbers_of(value)), *quantization);
    builder.label_input(value.tensor, *quantization);
    return with_pending(value, *quantization);
  }
  Value steps = cast(value, DType::float32);
  if (affine.zero) steps = steps - spread(cast(*affine.zero, DType::float32), affine, value);
  return steps * spread(affine.scale, affine, value);
}

Value convert(Value value, DType type, const Quantization& quantization) {
  // Quantising undoes the same dequantisation exactly.
  if (value.pending != quantization || value.builder->tensor(value.tensor).type != type)
    return map(Convert{.ties_to_even = true}, value, type, quantization);
  value.type = type;
  value.pending.reset();
  value.tensor = value.builder->relabel(value.tensor, quantization);
  return value;
}

// `type` is for when there is no zero point to give it.
Value quantize(const Value& input, const Affine& affine, DType type, bool has_four_bits = false) {
  if (affine.zero) std::tie(type, has_four_bits) = std::pair(affine.zero->type, affine.zero->has_four_bits);
  if (type != DType::int8 && type != DType::uint8 && type != DType::int16)
    fail(Fault::unsupported, "it quantises to {}", name_of(type));
  const Value value = cast(input, DType::float32);
  if (affine.is_uniform() && !has_four_bits) {
    if (const auto quantization = as_quantization(affine, value, type))
      return convert(value, type, *quantization);
  }
  Value steps = unary(Unary::Kind::round, value / spread(affine.scale, affine, value));
  if (affine.zero) steps = steps + spread(cast(*affine.zero, DType::float32), affine, value);
  const float count = has_four_bits ? 16 : type == DType::int16 ? 65536 : 256;
  const float least = type == DType::uint8 ? 0 : -count / 2;
  return cast(unary(Unary::Kind::clip, steps, least, least + count - 1), type);
}

Affine read_linear_affine(Call& call) {
  Affine affine = read_affine(call, 1, call.integer("axis", 1));
  affine.block_size = call.integer("block_size", 0);
  if (affine.block_size < 0) fail(Fault::invalid, "its block_size is {}", affine.block_size);
  return affine;
}

// The input at `index`, which its scale and its zero point follow.
Value real_input(Call& call, int index, int64_t axis = 0) {
  const Affine affine = read_affine(call, index + 1, axis);
  return dequantize(call.input(index), affine);
}

// The same for a matrix, which may have a scale for each row or column.
Value real_matrix(Call& call, int index, int64_t axis) {
  if (call.input(index + 1).rank() > 1 && call.input(index + 1).size() > 1)
    fail(Fault::unsupported, "its scales differ between batches");
  return real_input(call, index, axis);
}

Values quantized_output(Call& call, const Value& value, int scale_index, int typed_index = 0) {
  const Affine affine = read_affine(call, scale_index);
  if (!affine.is_uniform()) fail(Fault::unsupported, "its output has {} scales", affine.scale.size());
  return {quantize(value, affine, call.input(typed_index).type)};
}

// A bias counts in the products of the scales that are inputs 1 and 4.
std::optional<Value> real_bias(Call& call, int index, float factor = 1) {
  const std::optional<Value> bias = call.optional_input(index);
  if (!bias) return std::nullopt;
  Value scale = as_scalar(call.input(1), "input's scale") * call.input(4);
  if (factor != 1) scale = scale * factor;
  return dequantize(*bias, {.scale = scale, .axis = -1});
}

template <typename Pool>
Values quantized_pool(Call& call, Pool pool) {
  const Value image = real_input(call, 0);
  if (!call.flag("channels_last")) return quantized_output(call, pool(image), 3);
  expect_rank(image, 3, 4, "input");
  const Frame frame = image.rank() == 3 ? Frame{0, 2, 1} : image_frame(4);
  return quantized_output(call, into_frame(pool(out_of_frame(image, frame)), frame), 3);
}

}  // namespace

Value as_floats(const Value& value, const std::function<Value(const Value&)>& pick) {
  if (value.empty() || (value.type != DType::int8 && value.type != DType::uint8)) {
    expect_type(value, DType::float32, "input");
    return pick(value);
  }
  Quantization quantization = value.builder->tensor(value.tensor).quantization;
  if (quantization.scales.empty()) quantization.scales = {1};
  return convert(pick(with_pending(value, quantization)), value.type, quantization);
}

Values translate_quantize(Call& call) {
  call.ignore("saturate");  // integers always do
  const auto precision = static_cast<ElementType>(call.integer("precision", 0));
  if (precision != ElementType::undefined && precision != ElementType::float32)
    fail(Fault::unsupported, "it divides in another precision than float32");
  auto type = static_cast<ElementType>(call.integer("output_dtype", 0));
  if (type == ElementType::undefined) type = ElementType::uint8;
  const Affine affine = read_linear_affine(call);
  return {quantize(call.input(0), affine, inner_type(type), has_four_bits(type))};
}

Values translate_dequantize(Call& call) {
  const auto type = static_cast<ElementType>(call.integer("output_dtype", 0));
  if (type != ElementType::undefined && inner_type(type) != DType::float32)
    fail(Fault::invalid, "its output is no float");
  const Affine affine = read_linear_affine(call);
  return {dequantize(call.input(0), affine)};
}

Values translate_quantized_conv(Call& call) {
  const Value image = real_input(call, 0, 1), weights = real_input(call, 3);
  const std::optional<Value> bias = real_bias(call, 8);
  return quantized_output(call, convolve(call, image, weights, bias), 6);
}

Values translate_quantized_matmul(Call& call) {
  const Value a = real_matrix(call, 0, -2), b = real_matrix(call, 3, -1);
  return quantized_output(call, matmul(a, b), 6);
}

Values translate_quantized_gemm(Call& call) {
  const Value a = real_input(call, 0), b = real_input(call, 3, call.flag("transB") ? 0 : 1);
  const Value product = gemm(call, a, b, real_bias(call, 6, call.real("alpha", 1)));
  return call.optional_input(7) ? quantized_output(call, product, 7) : Values{product};
}

Values translate_quantized_binary(Call& call, Binary::Kind kind) {
  const Value a = real_input(call, 0), b = real_input(call, 3);
  return quantized_output(call, binary(kind, a, b), 6);
}

Values translate_quantized_unary(Call& call, Unary::Kind kind) {
  const float alpha = kind == Unary::Kind::leaky_relu ? call.real("alpha", 0.01F) : 0;
  return quantized_output(call, unary(kind, real_input(call, 0), alpha), 3);
}

Values translate_quantized_average_pool(Call& call) {
  return quantized_pool(call, [&](const Value& image) { return average_pool(call, image); });
}

Values translate_quantized_global_average_pool(Call& call) {
  return quantized_pool(call, global_average_pool);
}

Values translate_quantized_softmax(Call& call) {
  const int64_t axis = call.integer("axis", -1), opset = call.integer("opset");
  return quantized_output(call, softmax(real_input(call, 0), axis, opset, false), 3);
}

Values translate_quantized_concat(Call& call) {
  Values parts{real_input(call, 2)};
  for (int index = 5; index < call.input_count(); index += 3) parts.push_back(real_input(call, index));
  return quantized_output(call, concat(parts, resolve_axis(call.integer("axis"), parts[0].rank())), 0, 2);
}

Values translate_quantized_where(Call& call) {
  const Value a = real_input(call, 1), b = real_input(call, 4);
  return quantized_output(call, where(call.input(0), a, b), 7, 1);
}

// Its weights are [directions, in, gates * units], with a scale for each direction, or for each column too.
Values translate_dynamic_lstm(Call& call) {
  for (const int index : {1, 2}) {
    const Value weights = call.input(index);
    expect_rank(weights, 3, 3, "weights");
    const auto by_column = [&](const Value& list) {
      return cast(reshaped(list, {weights.shape[0], 1, list.size() / std::max<int64_t>(weights.shape[0], 1)}),
                  DType::float32);
    };
    const Value scale = by_column(call.input(6 + 2 * index)), zero = by_column(call.input(7 + 2 * index));
    call.replace_input(index, swapped((cast(weights, DType::float32) - zero) * scale, 1, 2));
  }
  return translate_recurrent(call, Recurrent::Kind::lstm);
}

}  // namespace snugc::onnx
