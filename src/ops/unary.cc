// Functions of one value, and the limits of fused activations.
#include <cmath>

#include "ops/elements.h"
#include "ops/families.h"
#include "ops/parameters.h"
#include "ops/scaling.h"

namespace snugc {
namespace ops {
namespace {

using Kind = Unary::Kind;

// NaN stays NaN. If the limits cross, the upper one holds.
float clipped(float x, float min, float max) {
  const float raised = x < min ? min : x;
  return raised > max ? max : raised;
}

float real_function(const Unary& unary, float x) {
  switch (unary.kind) {
    case Kind::relu: return x < 0 ? 0 : x;
    case Kind::relu6: return clipped(x, 0, 6);
    case Kind::leaky_relu: return x < 0 ? unary.alpha * x : x;
    case Kind::logistic: return 1 / (1 + std::exp(-x));
    case Kind::tanh: return std::tanh(x);
    case Kind::hard_swish: return x * clipped(x + 3, 0, 6) / 6;
    case Kind::clip: return clipped(x, unary.alpha, unary.beta);
    case Kind::hard_sigmoid: return clipped(unary.alpha * x + unary.beta, 0, 1);
    case Kind::elu: return x < 0 ? unary.alpha * std::expm1(x) : x;
    case Kind::gelu: return 0.5F * x * std::erfc(x * -0.70710678F);
    case Kind::gelu_tanh: return 0.5F * x * (1 + std::tanh(0.79788456F * (x + 0.044715F * x * x * x)));
    case Kind::softplus: return (x > 0 ? x : 0) + std::log1p(std::exp(-std::abs(x)));
    case Kind::erf: return std::erf(x);
    case Kind::exp: return std::exp(x);
    case Kind::log: return std::log(x);
    case Kind::sqrt: return std::sqrt(x);
    case Kind::rsqrt: return 1 / std::sqrt(x);
    case Kind::reciprocal: return 1 / x;
    case Kind::square: return x * x;
    case Kind::sin: return std::sin(x);
    case Kind::cos: return std::cos(x);
    case Kind::atan: return std::atan(x);
    case Kind::abs: return std::abs(x);
    case Kind::negate: return -x;
    case Kind::sign: return x > 0 ? 1 : x < 0 ? -1 : x;
    case Kind::ceil: return std::ceil(x);
    case Kind::floor: return std::floor(x);
    case Kind::round: return std::nearbyint(x);
    case Kind::logical_not: break;
  }
  fail_invariant("a function of floats is known");
}

// Nothing, for a function that integers and booleans do not have.
std::optional<int64_t> integer_function(const Unary& unary, DType type, int64_t x) {
  if (type == DType::boolean) return unary.kind == Kind::logical_not ? std::optional(1 - x) : std::nullopt;
  switch (unary.kind) {
    case Kind::relu: return std::max<int64_t>(x, 0);
    case Kind::relu6: return std::clamp<int64_t>(x, 0, 6);
    case Kind::clip: return std::min(std::max(x, truncated(unary.alpha, type)), truncated(unary.beta, type));
    case Kind::square: return wrapping_product(x, x);
    case Kind::abs: return wrapping_product(x, x < 0 ? -1 : 1);
    case Kind::negate: return wrapping_product(x, -1);
    case Kind::sign: return std::clamp<int64_t>(x, -1, 1);
    case Kind::ceil:
    case Kind::floor:
    case Kind::round: return x;
    default: return std::nullopt;
  }
}

// Below, x is less the input's zero point, and scale ratios are floats as in TensorFlow Lite Micro.

// A function that levels off at both ends, as a stored value.
int32_t sigmoid(int32_t (*function)(int32_t), int32_t x, float input_scale, int fraction_bits,
                int32_t zero_point) {
  const double to_q4 = std::ldexp(double{input_scale}, 27);
  const double radius = input_radius(to_q4, 4);
  if (x <= -radius) return -128;
  if (x >= radius) return 127;
  return round_shift(function(rescale(x, to_multiplier(to_q4))), 31 - fraction_bits) + zero_point;
}

// Hard swish works in 16 bits, on x * 128.
Multiplier hard_swish_multiplier(float input_scale, float to_scale) {
  return to_multiplier(input_scale / 128 / to_scale);
}

int32_t high_product16(int32_t value, Multiplier multiplier) {
  const int64_t fraction = std::min<int64_t>((int64_t{multiplier.fraction} + (1 << 15)) >> 16, 32767);
  return static_cast<int32_t>((value * fraction + (1 << 14)) >> 15);
}

int32_t saturating_shift16(int32_t value, int shift) {
  return static_cast<int32_t>(std::clamp<int64_t>(int64_t{value} << shift, -32768, 32767));
}

int32_t hard_swish(int32_t x, float input_scale, float output_scale) {
  const int32_t fine = x * 128;
  // x / 3, saturated to [-1, 1) in Q0.15.
  const Multiplier to_ramp = hard_swish_multiplier(input_scale, 3.0F / 32768);
  const int32_t ramp =
      to_ramp.exponent > 0
          ? saturating_shift16(high_product16(saturating_shift16(fine, to_ramp.exponent - 1), to_ramp), 1)
          : round_shift(high_product16(fine, to_ramp), -to_ramp.exponent);
  const int32_t gate = (ramp + 32768) / 2;
  const Multiplier to_output = hard_swish_multiplier(input_scale, output_scale);
  return round_shift(gate * high_product16(fine, to_output) / 32768, -to_output.exponent);
}

// The root is worked out with 20 bits of fraction. Anything that is not positive gives the largest value.
int32_t inverse_root(int32_t x, Multiplier to_output) {
  if (x <= 0) return INT32_MAX;
  const Multiplier root = inverse_sqrt(x);
  return rescale(rescale(1, {root.fraction, root.exponent + 20}), to_output);
}

// Through float, as TensorFlow Lite fills its tables.
int32_t tabulated(const Unary& unary, int32_t x, float input_scale, float output_scale) {
  const float real = input_scale * static_cast<float>(x);
  const float result =
      unary.kind == Kind::elu && real < 0 ? unary.alpha * (std::exp(real) - 1) : real_function(unary, real);
  return static_cast<int32_t>(truncated(std::round(result * (1 / output_scale)), DType::int32));
}

// By the stored input, from -128 on.
using Int8Table = std::array<int32_t, 256>;

template <typename Function>
Int8Table table_of(const Quantization& input, Function function) {
  Int8Table table{};
  for (int32_t stored = INT8_MIN; stored <= INT8_MAX; ++stored)
    table[stored - INT8_MIN] = clamped(function(stored - input.zero_point), {});
  return table;
}

// TensorFlow Lite Micro's fixed point, where it is within a step of the real function. It is not, for one,
// where a logistic or a tanh has another output quantisation than the one that it takes for granted.
Int8Table int8_table(const Unary& unary, const Quantization& input, const Quantization& output) {
  const int64_t zero_point = output.zero_point;
  if (unary.kind == Kind::rsqrt)
    return table_of(input, [&](int32_t x) {
      return zero_point + inverse_root(x, root_multiplier(input.scale(), output.scale()));
    });
  const Int8Table real = table_of(
      input, [&](int32_t x) { return zero_point + tabulated(unary, x, input.scale(), output.scale()); });
  const Int8Table fixed = table_of(input, [&](int32_t x) -> int64_t {
    switch (unary.kind) {
      case Kind::hard_swish: return zero_point + hard_swish(x, input.scale(), output.scale());
      case Kind::logistic: return sigmoid(fixed_logistic, x, input.scale(), 8, -128);
      case Kind::tanh: return sigmoid(fixed_tanh, x, input.scale(), 7, 0);
      default: return real[x + input.zero_point - INT8_MIN];
    }
  });
  return std::ranges::equal(fixed, real, [](int32_t a, int32_t b) { return std::abs(a - b) <= 1; }) ? fixed
                                                                                                    : real;
}

int64_t ramp(const Unary& unary, int32_t x, const RampScaling& scaling) {
  if (x >= 0 || unary.kind != Kind::leaky_relu)
    return rescale(unary.kind == Kind::abs ? std::abs(x) : x, scaling.positive);
  return int64_t{rescale(x, scaling.negative)} * (unary.alpha < 0 ? -1 : 1);
}

bool is_sigmoid(Kind kind) { return kind == Kind::logistic || kind == Kind::tanh; }

void check_int8(Kind kind, const Tensor& input, const Tensor& output) {
  if (kind == Kind::hard_swish &&
      hard_swish_multiplier(input.quantization.scale(), output.quantization.scale()).exponent > 0) {
    fail(Fault::unsupported, "its input's scale is 128 times its output's, or more");
  }
}

void check_int16(Kind kind, const Tensor& input, const Tensor& output) {
  if (is_sigmoid(kind)) {
    if (exponent_of(output.quantization.scale()) != -15)
      fail(Fault::unsupported, "its output's scale is {}, not 1/32768", output.quantization.scale());
    if (input.quantization.scale() >= 4)
      fail(Fault::unsupported, "its input's scale is {}, which is 4 or more", input.quantization.scale());
    return;
  }
  // Straight pieces cannot follow a step or a pole.
  constexpr std::array smooth{Kind::hard_swish, Kind::elu, Kind::gelu, Kind::gelu_tanh, Kind::exp};
  if (!is_ramp(kind) && kind != Kind::rsqrt && std::ranges::count(smooth, kind) == 0) refuse_type(input);
}

std::function<int64_t(int32_t)> quantized_function(const Unary& unary, const Graph& graph, const Node& node) {
  const Quantization &input = graph.input(node).quantization, &output = graph.output(node).quantization;
  if (is_ramp(unary.kind)) {
    return [&, scaling = ramp_scaling(graph, node)](int32_t stored) {
      return clamped(output.zero_point + ramp(unary, stored - input.zero_point, scaling), scaling.clamp);
    };
  }
  if (graph.input(node).type == DType::int8)
    return [table = int8_table(unary, input, output)](int32_t stored) { return table[stored - INT8_MIN]; };
  if (is_sigmoid(unary.kind)) {
    return [&, scaling = sigmoid_scaling(unary.kind, input.scale())](int32_t stored) {
      const int32_t x =
          (stored * scaling.factor + static_cast<int32_t>(1U << scaling.shift >> 1)) >> scaling.shift;
      return unary.kind == Kind::tanh ? tanh16(x) : logistic16(x);
    };
  }
  if (unary.kind == Kind::rsqrt) {
    return [to_output = root_multiplier(input.scale(), output.scale())](int32_t stored) {
      return std::min<int32_t>(inverse_root(stored, to_output), INT16_MAX);
    };
  }
  return [curve = unary_curve(graph, node)](int32_t stored) { return follow_curve(curve, stored); };
}

}  // namespace

void check(const Unary& unary, const Graph& graph, const Node& node) {
  expect_like_input(graph, node);
  const Tensor &input = graph.input(node), &output = graph.output(node);
  for (const float value : {unary.alpha, unary.beta}) {
    if (unary.kind == Kind::clip ? std::isnan(value) : !std::isfinite(value))
      fail(Fault::invalid, "it has the parameter {}", value);
  }
  const Domain domain = domain_of(input);
  const bool counts = domain == Domain::integer || domain == Domain::boolean;
  if (counts ? !integer_function(unary, input.type, 0) : unary.kind == Kind::logical_not) refuse_type(input);
  if (domain != Domain::quantized && domain_of(output) != Domain::quantized) return;
  const auto expect = is_ramp(unary.kind) ? expect_affine : expect_quantized;
  expect(input, "input");
  expect(output, "output");
  (input.type == DType::int8 ? check_int8 : check_int16)(unary.kind, input, output);
}

Bytes compute(const Unary& unary, const Graph& graph, const Node& node, Inputs inputs) {
  const Tensor& output = graph.output(node);
  const Bytes& input = *inputs[0];
  if (domain_of(output) == Domain::real)
    return generate_elements(output,
                             [&](int64_t i) { return real_function(unary, element_at<float>(input, i)); });
  if (domain_of(output) == Domain::quantized) {
    const auto function = quantized_function(unary, graph, node);
    return generate_elements(
        output, [&](int64_t i) { return function(static_cast<int32_t>(integer_at(input, output.type, i))); });
  }
  return generate_elements(output, [&](int64_t i) {
    return integer_function(unary, output.type, integer_at(input, output.type, i)).value_or(0);
  });
}

void check(const Lookup&, const Graph& graph, const Node& node) {
  expect_inputs(node, 2, 2);
  const Tensor &input = graph.input(node), &table = graph.input(node, 1), &output = graph.output(node);
  if (input.type != DType::int8 && input.type != DType::uint8) refuse_type(input);
  if (!table.constant) fail(Fault::unsupported, "its table is not constant");
  if (table.type != output.type || element_count(table.shape) != 256)
    fail(Fault::invalid, "its table is not 256 of {}", name_of(output.type));
  expect_output_shape(output, input.shape);
}

Bytes compute(const Lookup&, const Graph& graph, const Node& node, Inputs inputs) {
  const int64_t size = element_bytes(graph.output(node).type);
  Bytes bytes;
  for (const uint8_t byte : *inputs[0])
    std::copy_n(&(*inputs[1])[byte * size], size, std::back_inserter(bytes));
  return bytes;
}

}  // namespace ops

RealClamp real_clamp(Activation activation) {
  switch (activation) {
    case Activation::none: return {-INFINITY, INFINITY};
    case Activation::relu: return {0, INFINITY};
    case Activation::relu6: return {0, 6};
    case Activation::relu_n1_to_1: return {-1, 1};
  }
  fail_invariant("an activation is known");
}

namespace {

Clamp stored_clamp(RealClamp real, const Tensor& tensor) {
  const Clamp limits = limits_of(tensor.type);
  return {ops::quantize(std::min(real.min, real.max), tensor.quantization, limits),
          ops::quantize(real.max, tensor.quantization, limits)};
}

}  // namespace

Clamp activation_clamp(Activation activation, const Tensor& output) {
  return stored_clamp(real_clamp(activation), output);
}

bool is_ramp(Unary::Kind kind) {
  using enum Unary::Kind;
  return kind == relu || kind == relu6 || kind == leaky_relu || kind == clip || kind == abs;
}

RampScaling ramp_scaling(const Graph& graph, const Node& node) {
  const auto& unary = std::get<Unary>(node.op);
  const Tensor &input = graph.input(node), &output = graph.output(node);
  const float from = input.quantization.scale(), to = output.quantization.scale();
  RampScaling scaling{.positive = to_multiplier(from / to), .clamp = limits_of(output.type)};
  switch (unary.kind) {
    case Unary::Kind::relu: scaling.clamp = activation_clamp(Activation::relu, output); break;
    case Unary::Kind::relu6: scaling.clamp = activation_clamp(Activation::relu6, output); break;
    case Unary::Kind::clip: scaling.clamp = stored_clamp({unary.alpha, unary.beta}, output); break;
    case Unary::Kind::leaky_relu: scaling.negative = to_multiplier(from * std::abs(unary.alpha) / to); break;
    default: break;
  }
  return scaling;
}

std::optional<int> exponent_of(float scale) {
  const float exponent = std::log2(scale);
  if (std::abs(exponent - std::round(exponent)) >= 1e-3F) return std::nullopt;
  return static_cast<int>(std::round(exponent));
}

SigmoidScaling sigmoid_scaling(Unary::Kind kind, float input_scale) {
  const std::optional<int> exponent = exponent_of(input_scale);
  if (exponent == -12) return {3, 0};
  if (exponent == -11 && kind == Unary::Kind::tanh) return {6, 0};
  double factor = double{input_scale} * 12288;
  int shift = 0;
  for (; factor <= 32767.0 / 2 && shift <= 30; ++shift) factor *= 2;
  return {static_cast<int32_t>(factor), shift};
}

ops::Curve unary_curve(const Graph& graph, const Node& node) {
  return ops::fit_curve([&](float x) { return ops::real_function(std::get<Unary>(node.op), x); },
                        graph.input(node).quantization.scale(), 0, graph.output(node).quantization.scale());
}

}  // namespace snugc
