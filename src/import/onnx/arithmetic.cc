// Elementwise operators and reductions.
#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.h"
#include "import/onnx/tensors.h"
#include "import/onnx/translators.h"

namespace snugc::onnx {
namespace {

using enum Unary::Kind;
using Kind = Binary::Kind;

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float largest_float = std::numeric_limits<float>::max();

bool is_known_real(const Value& value) {
  return value.type == DType::float32 && value.size() == 1 && value.is_constant();
}

Value clipped(const Value& value, float least, float most) {
  if (least == 0 && most == 6) return unary(relu6, value);
  if (least == 0 && most == infinity) return unary(relu, value);
  return unary(clip, value, std::min(least, most), most);
}

Value gelu_of(Call& call, const Value& value) {
  return unary(call.choice("approximate", {"none", "tanh"}) == "none" ? gelu : gelu_tanh, value);
}

Value swish_of(Call& call, const Value& value) {
  const float alpha = call.real("alpha", 1);
  return value * unary(logistic, alpha == 1 ? value : value * alpha);
}

Value cosh_of(const Value& value) {
  const Value power = unary(exp, value);
  return (power + unary(reciprocal, power)) * 0.5;
}

Value float_input(Call& call, int index = 0) {
  expect_type(call.input(index), DType::float32, "input");
  return call.input(index);
}

Value reduced(Reduction reduction, const Value& value, const std::vector<int>& axes) {
  const auto sum = [&](const Value& terms) { return reduce(Reduce::Kind::sum, terms, axes); };
  switch (reduction) {
    case Reduction::sum: return sum(value);
    case Reduction::mean: return mean(value, axes);
    case Reduction::product: return reduce(Reduce::Kind::product, value, axes);
    case Reduction::maximum: return reduce(Reduce::Kind::maximum, value, axes);
    case Reduction::minimum: return reduce(Reduce::Kind::minimum, value, axes);
    case Reduction::l1: return sum(unary(abs, value));
    case Reduction::l2: return unary(sqrt, sum(power(value, 2)));
    case Reduction::sum_square: return sum(power(value, 2));
    case Reduction::log_sum: return unary(log, sum(value));
    case Reduction::log_sum_exp: break;
  }
  const Value largest =
      unary(clip, reduce(Reduce::Kind::maximum, value, axes), -largest_float, largest_float);
  return unary(log, sum(unary(exp, value - largest))) + largest;
}

// 0, 1, ... along `axis`, in a shape that broadcasts over one of `rank` axes.
Value counting(Builder& builder, int64_t count, int axis, int rank) {
  return per_channel(range(builder, 0, count, 1), rank - axis + 1);
}

void ignore_float8_rounding(Call& call) {
  call.ignore("saturate");
  call.ignore("round_mode");
}

// Near 0, the rounding of 1 + x is put right to first order.
Value log_of_one_plus(const Value& x) {
  const Value sum = x + 1, direct = unary(Unary::Kind::log, sum);
  const Value corrected = direct - (sum - 1 - x) / sum;
  return where(binary(Kind::less, unary(Unary::Kind::abs, x), 0.5), corrected, direct);
}

}  // namespace

Value power(const Value& base, double exponent) {
  if (exponent == 1) return base;
  if (exponent == 2) return base.type == DType::float32 ? unary(square, base) : base * base;
  return exponent == 0.5 ? unary(sqrt, base) : binary(Kind::pow, base, exponent);
}

Values translate_unary(Call& call, Unary::Kind kind) { return {unary(kind, call.input(0))}; }

Values translate_binary(Call& call, Binary::Kind kind) {
  const Value a = call.input(0), b = call.input(1);
  return {binary(kind, a, b)};
}

Values translate_variadic(Call& call, Binary::Kind kind) {
  Value result = call.input(0);
  for (int index = 1; index < call.input_count(); ++index) result = binary(kind, result, call.input(index));
  return {result};
}

Values translate_mean_of_inputs(Call& call) {
  return {translate_variadic(call, Kind::add)[0] / call.input_count()};
}

Values translate_mod(Call& call) {
  return translate_binary(call, call.flag("fmod") ? Kind::truncated_mod : Kind::floor_mod);
}

Values translate_pow(Call& call) {
  const Value base = call.input(0);
  if (base.type != DType::float32 && call.input(1).type == DType::float32)
    fail(Fault::unsupported, "it raises {} to a float32 power", name_of(base.type));
  const Value exponent = cast(call.input(1), base.type);
  if (!is_known_real(exponent)) return {binary(Kind::pow, base, exponent)};
  return {with_rank(power(base, reals_of(exponent, "exponent")[0]), exponent.rank())};
}

Values translate_where(Call& call) {
  const Value condition = call.input(0), a = call.input(1), b = call.input(2);
  return {where(condition, a, b)};
}

Values translate_cast(Call& call) {
  ignore_float8_rounding(call);
  const auto type = static_cast<ElementType>(call.integer("to"));
  if (has_four_bits(type)) fail(Fault::unsupported, "it casts to four bits");
  return {cast(call.input(0), inner_type(type))};
}

Values translate_cast_like(Call& call) {
  ignore_float8_rounding(call);
  const Value value = call.input(0), like = call.input(1);
  if (like.has_four_bits) fail(Fault::unsupported, "it casts to four bits");
  return {cast(value, like.type)};
}

Values translate_clip(Call& call) {
  Value value = call.input(0);
  if (call.opset() < 11) {
    const float least = call.real("min", -infinity), most = call.real("max", infinity);
    return {clipped(value, least, most)};
  }
  const std::optional<Value> least = call.optional_input(1), most = call.optional_input(2);
  if (value.type == DType::float32 && (!least || is_known_real(*least)) && (!most || is_known_real(*most)))
    return {clipped(value, least ? reals_of(*least, "min")[0] : -infinity,
                    most ? reals_of(*most, "max")[0] : infinity)};
  if (least) value = binary(Kind::maximum, value, as_scalar(*least, "min"));
  if (most) value = binary(Kind::minimum, value, as_scalar(*most, "max"));
  return {value};
}

Values translate_relu(Call& call) {
  const Value x = call.input(0);
  return {x.type == DType::float32 ? unary(relu, x) : binary(Kind::maximum, x, 0)};
}

Values translate_leaky_relu(Call& call) {
  return {unary(leaky_relu, float_input(call), call.real("alpha", 0.01F))};
}

Values translate_elu(Call& call) { return {unary(elu, float_input(call), call.real("alpha", 1))}; }

Values translate_selu(Call& call) {
  return {unary(elu, float_input(call), call.real("alpha", 1.67326324F)) * call.real("gamma", 1.05070099F)};
}

Values translate_celu(Call& call) {
  const float alpha = call.real("alpha", 1);
  if (!(alpha > 0)) fail(Fault::unsupported, "its alpha is {}", alpha);
  return {unary(elu, float_input(call) / alpha, 1) * alpha};
}

Values translate_thresholded_relu(Call& call) {
  const Value x = float_input(call), zero = scalar(x, 0);
  return {where(binary(Kind::greater, x, call.real("alpha", 1)), x, zero)};
}

Values translate_shrink(Call& call) {
  const Value x = float_input(call), zero = scalar(x, 0);
  const float bias = call.real("bias", 0), limit = call.real("lambd", 0.5F);
  const Value is_high = binary(Kind::greater, x, limit), high = where(is_high, x - bias, zero);
  const Value is_low = binary(Kind::less, x, -limit);
  return {where(is_low, x + bias, high)};
}

Values translate_hard_sigmoid(Call& call) {
  return {unary(hard_sigmoid, float_input(call), call.real("alpha", 0.2F), call.real("beta", 0.5F))};
}

Values translate_softsign(Call& call) { return {float_input(call) / (unary(abs, call.input(0)) + 1)}; }

Values translate_mish(Call& call) {
  return {float_input(call) * unary(tanh, unary(softplus, call.input(0)))};
}

Values translate_gelu(Call& call) { return {gelu_of(call, float_input(call))}; }

Values translate_swish(Call& call) { return {swish_of(call, float_input(call))}; }

Values translate_gated_gelu(Call& call) { return {gelu_of(call, float_input(call)) * call.input(1)}; }

Values translate_gated_swish(Call& call) { return {swish_of(call, float_input(call)) * call.input(1)}; }

Values translate_log1p(Call& call) { return {log_of_one_plus(float_input(call))}; }

Values translate_atanh(Call& call) {
  const Value x = float_input(call), rising = log_of_one_plus(x);
  return {(rising - log_of_one_plus(unary(Unary::Kind::negate, x))) * 0.5};
}

// Near 0, where exp(x) - 1 would cancel, a series is as exact as floats are.
Values translate_expm1(Call& call) {
  const Value x = float_input(call), direct = unary(Unary::Kind::exp, x) - 1;
  Value series = scalar(x, 1);
  for (const double divisor : {6, 5, 4, 3, 2}) series = series * x / divisor + 1;
  series = series * x;
  return {where(binary(Kind::less, unary(Unary::Kind::abs, x), 0.25), series, direct)};
}

// Both forms keep their precision at the ends.
Values translate_asin(Call& call) {
  const Value x = float_input(call), below = scalar(x, 1) - x, above = x + 1;
  return {unary(Unary::Kind::atan, x / unary(Unary::Kind::sqrt, below * above))};
}

Values translate_acos(Call& call) {
  const Value x = float_input(call), below = scalar(x, 1) - x, above = x + 1;
  return {unary(Unary::Kind::atan, unary(Unary::Kind::sqrt, below / above)) * 2};
}

Values translate_tan(Call& call) {
  const Value sine = unary(sin, float_input(call));
  return {sine / unary(cos, call.input(0))};
}

Values translate_cosh(Call& call) { return {cosh_of(float_input(call))}; }

// The difference of two exponentials would lose its digits near 0.
Values translate_sinh(Call& call) {
  const Value ratio = unary(tanh, float_input(call));
  return {ratio * cosh_of(call.input(0))};
}

Values translate_is_nan(Call& call) { return {binary(Kind::not_equal, float_input(call), call.input(0))}; }

Values translate_is_inf(Call& call) {
  const Value x = float_input(call);
  const bool positive = call.flag("detect_positive", true), negative = call.flag("detect_negative", true);
  if (positive && negative) return {binary(Kind::equal, unary(abs, x), infinity)};
  return {binary(Kind::equal, x, positive ? infinity : negative ? -infinity : NAN)};
}

Values translate_reduce(Call& call, Reduction reduction) {
  const Value value = call.input(0);
  const int since = reduction == Reduction::sum ? 13 : 18;
  std::vector<int> axes = resolve_axes(call.list("axes", 1, since).value_or(Integers()), value.rank());
  const bool may_skip = call.opset() >= since && call.flag("noop_with_empty_axes");
  if (axes.empty() && !may_skip) axes = plain_frame(value.rank());
  const Value result = reduced(reduction, value, axes);
  return {call.flag("keepdims", true) ? result : squeezed(result, axes)};
}

Values translate_arg_extreme(Call& call, bool largest) {
  const Value value = call.input(0);
  const int axis = resolve_axis(call.integer("axis", 0), value.rank());
  const Value index = arg_extreme({largest, axis, call.flag("select_last_index")}, value);
  return {call.flag("keepdims", true) ? index : squeezed(index, {axis})};
}

Values translate_cumulative_sum(Call& call) {
  const Value value = call.input(0);
  const Frame frame = frame_of(value);
  const int axis = resolve_axis(call.scalar_input(1, "axis"), value.rank());
  const CumulativeSum op{position_in(frame, axis), call.flag("exclusive"), call.flag("reverse")};
  return {out_of_frame(apply(op, {into_frame(value, frame)}, in_frame(value.shape, frame)), frame)};
}

Value softmax(const Value& value, int64_t axis, int64_t opset, bool logarithm) {
  const int first = resolve_axis(axis, value.rank());
  // Until opset 13, the axes from that one on count as one.
  if (opset >= 13 || first == value.rank() - 1)
    return along(Softmax{.logarithm = logarithm}, value, first, value.shape[first]);
  return reshaped(softmax(flattened_from(value, first), first, opset, logarithm), value.shape);
}

Values translate_softmax(Call& call, bool logarithm) {
  return {
      softmax(float_input(call), call.integer("axis", call.opset() < 13 ? 1 : -1), call.opset(), logarithm)};
}

Values translate_hardmax(Call& call) {
  const Value input = float_input(call);
  const int axis = resolve_axis(call.integer("axis", call.opset() < 13 ? 1 : -1), input.rank());
  const Value value = call.opset() < 13 ? flattened_from(input, axis) : input;
  const Value indices = counting(call.builder(), value.shape[axis], axis, value.rank());
  const Value is_first = binary(Kind::equal, arg_extreme({.axis = axis}, value), indices);
  return {reshaped(cast(is_first, DType::float32), input.shape)};
}

Values translate_one_hot(Call& call) {
  const Value indices = cast(call.input(0), DType::int64), values = call.input(2);
  const int64_t depth = integers_of(cast(as_scalar(call.input(1), "depth"), DType::int64), "depth")[0];
  check_shape({depth});
  expect_shape(values, {2}, "list of values");
  const int rank = indices.rank() + 1, axis = resolve_axis(call.integer("axis", -1), rank);
  const Value places = counting(call.builder(), depth, axis, rank);
  const Value is_hot = binary(Kind::equal, unsqueezed(from_start(indices, depth), axis), places);
  const Value off = slice(values, 0, 0, 1), on = slice(values, 0, 1, 1);
  return {where(is_hot, on, off)};
}

Values translate_triangle(Call& call) {
  const Value value = call.input(0);
  expect_rank(value, 2, max_rank, "input");
  const bool is_upper = call.flag("upper", true);
  const int64_t shift = call.optional_input(1) ? call.scalar_input(1, "diagonal") : 0;
  const Value kept = compare_with_diagonal(call.builder(), is_upper ? Kind::greater_equal : Kind::less_equal,
                                           value.shape[value.rank() - 2], value.shape.back(), shift);
  return {where(kept, value, scalar(value, 0))};
}

}  // namespace snugc::onnx
