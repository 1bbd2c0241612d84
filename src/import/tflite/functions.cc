// Operations on single values, and along axes.
#include <bit>
#include <cmath>
#include <numbers>
#include <set>

#include "base/error.h"
#include "import/tflite/translators.h"
#include "ops/elements.h"
#include "ops/strided.h"

namespace snugc::tflite {
namespace {

void emit_elementwise(const Call& call, const Operator& op) {
  const TensorId input = call.input(0);
  call.emit(op, {input}, call.infer_output(call.shape(input)));
}

void emit_broadcast(const Call& call, const Operator& op, const std::vector<TensorId>& inputs) {
  Shape shape;
  for (const TensorId id : inputs) shape = broadcast_shape(shape, call.shape(id)).value_or(Shape{});
  call.emit(op, inputs, call.infer_output(shape));
}

schema::Fused fused_in(const Call& call, Binary::Kind kind) {
  switch (kind) {
    case Binary::Kind::add: return call.options<schema::AddOptions>().activation();
    case Binary::Kind::sub: return call.options<schema::SubOptions>().activation();
    case Binary::Kind::mul: return call.options<schema::MulOptions>().activation();
    case Binary::Kind::div: return call.options<schema::DivOptions>().activation();
    default: return schema::Fused::NONE;
  }
}

// Returns the axes that the second input names, and infers the output's shape.
std::vector<int> reduced_axes(const Call& call, const std::vector<int64_t>& named) {
  Shape shape = call.shape(call.input(0));
  std::set<int> axes;
  for (const int64_t axis : named) axes.insert(resolve_axis(axis, shape.size()));
  const bool keeps_axes = call.shape(call.output()).size() == shape.size();
  for (const int axis : axes) shape[axis] = keeps_axes ? 1 : 0;
  std::erase(shape, 0);
  call.infer_output(shape);
  return {axes.begin(), axes.end()};
}

// ADD_N and CUMSUM add int8 values as int32, less their zero point. As in TensorFlow Lite Micro, those have
// 19 bits of fraction; but fewer, where `count` of them could overflow.
class WideSum {
 public:
  WideSum(const Call& call, int64_t count)
      : call_(call), first_(call.tensor(call.input(0))), term_(call.tensor(call.infer_output(first_.shape))) {
    if (domain_of(first_) != Domain::quantized) return;
    if (first_.type != DType::int8 || first_.quantization.scales.size() != 1)
      fail(Fault::unsupported, "its input is quantised, and is not int8 with one scale");
    const int fraction_bits =
        std::min(19, 31 - static_cast<int>(std::bit_width(uint64_t{UINT8_MAX} * count)));
    if (fraction_bits < 0) fail(Fault::unsupported, "it adds up {} values, which could overflow", count);
    term_.type = DType::int32;
    term_.quantization = {{std::ldexp(first_.quantization.scale(), -fraction_bits)}};
  }

  TensorId term(int index) const {
    const TensorId input = call_.input(index);
    if (call_.tensor(input).quantization != first_.quantization)
      fail(Fault::unsupported, "its inputs are not quantised alike");
    return is_wide() ? step(Convert{}, {input}) : input;
  }

  TensorId step(const Operator& op, const std::vector<TensorId>& inputs) const {
    const TensorId result = call_.add_tensor(term_);
    call_.emit(op, inputs, result);
    return result;
  }

  void last_step(const Operator& op, const std::vector<TensorId>& inputs) const {
    if (!is_wide()) return call_.emit(op, inputs, call_.output());
    call_.emit(Convert{}, {step(op, inputs)}, call_.output());
  }

 private:
  bool is_wide() const { return domain_of(first_) == Domain::quantized; }

  const Call& call_;
  Tensor first_;
  Tensor term_;
};

}  // namespace

void translate_binary(const Call& call, Binary::Kind kind) {
  const Binary op{kind, to_activation(fused_in(call, kind))};
  if (kind == Binary::Kind::add && op.activation != Activation::none &&
      call.tensor(call.output()).type == DType::int32)
    fail(Fault::unsupported, "it fuses an activation on int32, which LiteRT applies and TFLM ignores");
  emit_broadcast(call, op, {call.input(0), call.input(1)});
}

void translate_add_all(const Call& call) {
  const WideSum sum(call, call.input_count());
  TensorId total = sum.term(0);
  const int last = std::max(call.input_count() - 1, 1);
  for (int index = 1; index < last; ++index) total = sum.step(Binary{}, {total, sum.term(index)});
  sum.last_step(Binary{}, {total, sum.term(last)});
}

void translate_select(const Call& call) {
  TensorId condition = call.input(0);
  // The older operator lines a list of conditions up with the first axis.
  if (Shape shape = call.shape(condition); call.code() == schema::Builtin::SELECT && shape.size() == 1) {
    shape.resize(std::max<size_t>(call.shape(call.input(1)).size(), 1), 1);
    condition = call.reshaped(condition, shape);
  }
  emit_broadcast(call, Select{}, {condition, call.input(1), call.input(2)});
}

void translate_unary(const Call& call, Unary::Kind kind) {
  Unary op{kind};
  if (kind == Unary::Kind::leaky_relu) op.alpha = call.options<schema::LeakyReluOptions>().alpha();
  if (kind == Unary::Kind::elu) op.alpha = 1;
  if (kind == Unary::Kind::gelu && call.options<schema::GeluOptions>().approximate())
    op.kind = Unary::Kind::gelu_tanh;
  emit_elementwise(call, op);
}

void translate_clip(const Call& call, int min, int max) {
  emit_elementwise(call, Unary{Unary::Kind::clip, static_cast<float>(min), static_cast<float>(max)});
}

void translate_convert(const Call& call) {
  // A float16 constant was widened as it was read.
  const bool is_done = call.code() == schema::Builtin::DEQUANTIZE &&
                       call.tensor(call.input(0)).type == DType::float32 &&
                       call.tensor(call.parameter(0)).constant;
  emit_elementwise(call, is_done ? Operator(Reshape{}) : Convert{});
}

void translate_cast(const Call& call) { emit_elementwise(call, Cast{}); }

// A sparse tensor was made dense as it was read.
void translate_densify(const Call& call) {
  const Tensor dense = call.tensor(call.input(0));
  if (!dense.constant) fail(Fault::invalid, "its input is not constant");
  call.emit(Reshape{}, {call.input(0)}, call.define_like(dense));
}

void translate_angle(const Call& call) {
  using enum Binary::Kind;
  const TensorId y = call.input(0), x = call.input(1);
  const Shape shape = call.shape(y);
  const auto number = [&](float value) {
    return call.add_tensor({"", DType::float32, {}, {}, owned_constant(std::vector{value})});
  };
  const auto real = [&](Operator op, std::vector<TensorId> inputs) {
    return call.compute(std::move(op), std::move(inputs), DType::float32, shape);
  };
  const auto test = [&](Binary::Kind kind, TensorId a, TensorId b) {
    return call.compute(Binary{kind}, {a, b}, DType::boolean, shape);
  };
  // Only a reciprocal shows the sign of a zero.
  const auto is_negative = [&](TensorId id) {
    const TensorId inverse = real(Unary{Unary::Kind::reciprocal}, {id});
    return test(less, real(Binary{add}, {id, inverse}), number(0));
  };
  const TensorId quotient = real(Binary{div}, {y, x}), is_zero = test(equal, y, number(0));
  const TensorId slope = real(Unary{Unary::Kind::atan}, {real(Select{}, {is_zero, y, quotient})});
  const TensorId is_below = is_negative(y), is_left = is_negative(x);
  const TensorId half_turn =
      real(Select{}, {is_below, number(-std::numbers::pi_v<float>), number(std::numbers::pi_v<float>)});
  call.emit(Select{}, {is_left, real(Binary{add}, {slope, half_turn}), slope}, call.infer_output(shape));
}

void translate_one_hot(const Call& call) {
  const Tensor indices = call.tensor(call.input(0));
  const int64_t depth = call.integers(1, "depth", 1)[0];
  if (depth < 1 || depth > max_integer_count) fail(Fault::unsupported, "its depth is {}", depth);
  const int axis = resolve_axis(call.options<schema::OneHotOptions>().axis(), indices.shape.size() + 1);
  Shape shape = indices.shape;
  shape.insert(shape.begin() + axis, 1);
  const TensorId column = call.reshaped(call.input(0), shape);
  Tensor places{"places", indices.type, Shape(shape.size(), 1)};
  places.shape[axis] = shape[axis] = depth;
  places.constant = owned_constant(generate_elements(places, std::identity()));
  const TensorId is_hot =
      call.compute(Binary{Binary::Kind::equal}, {column, call.add_tensor(places)}, DType::boolean, shape);
  call.emit(Select{}, {is_hot, call.input(2), call.input(3)}, call.expect_output(shape));
}

void translate_softmax(const Call& call) {
  emit_elementwise(call, Softmax{call.options<schema::SoftmaxOptions>().beta()});
}

void translate_log_softmax(const Call& call) { emit_elementwise(call, Softmax{.logarithm = true}); }

void translate_l2_norm(const Call& call) {
  if (call.options<schema::L2NormOptions>().activation() != schema::Fused::NONE)
    fail(Fault::unsupported, "it has a fused activation");
  emit_elementwise(call, Normalize{Normalize::Kind::l2, 1e-6F});
}

void translate_mean(const Call& call) {
  const Mean op{reduced_axes(call, call.integers(1, "list of axes"))};
  call.emit(op, {call.input(0)}, call.output());
}

void translate_reduce(const Call& call, Reduce::Kind kind) {
  const Reduce op{kind, reduced_axes(call, call.integers(1, "list of axes"))};
  call.emit(op, {call.input(0)}, call.output());
}

void translate_arg_extreme(const Call& call, bool largest) {
  const ArgExtreme op{largest, reduced_axes(call, call.integers(1, "axis", 1))[0]};
  call.emit(op, {call.input(0)}, call.output());
}

void translate_cumulative_sum(const Call& call) {
  const auto& options = call.options<schema::CumulativeSumOptions>();
  const int axis = resolve_axis(call.integers(1, "axis", 1)[0], call.shape(call.input(0)).size());
  const WideSum sum(call, call.shape(call.input(0))[axis]);
  sum.last_step(CumulativeSum{axis, options.exclusive(), options.reverse()}, {sum.term(0)});
}

}  // namespace snugc::tflite
