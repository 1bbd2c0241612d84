// Activations: those that are operators of their own, and the limits of fused ones.
#include <cmath>

#include "ops/families.h"
#include "ops/parameters.h"
#include "ops/transcendental.h"

namespace snugc {

Clamp activation_clamp(Activation activation, const Tensor& output) {
  const auto stored = [&](float real) { return ops::quantize(real, output.quantization); };
  switch (activation) {
    case Activation::none: return {};
    case Activation::relu: return {.min = stored(0)};
    case Activation::relu6: return {stored(0), stored(6)};
    case Activation::relu_n1_to_1: return {stored(-1), stored(1)};
  }
  fail_invariant("an activation is known");
}

namespace ops {
namespace {

using Kind = Unary::Kind;

// Below, x is less the input's zero point, and scale ratios are floats as in TensorFlow Lite Micro.

int64_t leaky_relu(int32_t x, float alpha, float input_scale, float output_scale) {
  if (x >= 0) return rescale(x, to_multiplier(input_scale / output_scale));
  const int64_t scaled = rescale(x, to_multiplier(input_scale * std::abs(alpha) / output_scale));
  return alpha < 0 ? -scaled : scaled;
}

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

uint8_t activate(const Unary& unary, int32_t stored, const Tensor& input, const Tensor& output) {
  const int32_t x = stored - input.quantization.zero_point;
  const float input_scale = input.quantization.scale(), output_scale = output.quantization.scale();
  const int64_t zero_point = output.quantization.zero_point;
  switch (unary.kind) {
    case Kind::relu:
      return saturate(zero_point + rescale(x, to_multiplier(input_scale / output_scale)),
                      activation_clamp(Activation::relu, output));
    case Kind::leaky_relu:
      return saturate(zero_point + leaky_relu(x, unary.alpha, input_scale, output_scale));
    case Kind::hard_swish: return saturate(zero_point + hard_swish(x, input_scale, output_scale));
    // These three take the output's quantisation for granted.
    case Kind::relu6: return saturate(stored, activation_clamp(Activation::relu6, input));
    case Kind::logistic: return saturate(sigmoid(fixed_logistic, x, input_scale, 8, -128));
    case Kind::tanh: return saturate(sigmoid(fixed_tanh, x, input_scale, 7, 0));
    default: break;
  }
  fail_invariant("an activation is known");
}

}  // namespace

void check(const Unary& unary, const Graph& graph, const Node& node) {
  expect_inputs(node, 1, 1);
  const Tensor &input = graph.input(node), &output = graph.output(node);
  expect_int8(input, "input");
  expect_int8(output, "output");
  expect_output_shape(output, input.shape);
  if (!std::isfinite(unary.alpha)) fail(Fault::invalid, "its slope is {}", unary.alpha);
  if (unary.kind == Kind::logistic && output.quantization.zero_point != -128)
    fail(Fault::unsupported, "its output's zero point is {}, not -128", output.quantization.zero_point);
  if (unary.kind == Kind::hard_swish &&
      hard_swish_multiplier(input.quantization.scale(), output.quantization.scale()).exponent > 0) {
    fail(Fault::unsupported, "its input's scale is 128 times its output's, or more");
  }
}

Bytes compute(const Unary& unary, const Graph& graph, const Node& node, Inputs inputs) {
  const Tensor &input = graph.input(node), &output = graph.output(node);
  Bytes bytes = *inputs[0];
  for (uint8_t& byte : bytes) byte = activate(unary, static_cast<int8_t>(byte), input, output);
  return bytes;
}

}  // namespace ops
}  // namespace snugc
