// Functions of two values.
#include <bit>
#include <cmath>

#include "ops/elements.h"
#include "ops/families.h"
#include "ops/parameters.h"
#include "ops/scaling.h"
#include "ops/strided.h"

namespace snugc {
namespace {

using Kind = Binary::Kind;

// TensorFlow Lite Micro derives these in double for add, and in float for sub.
template <typename Real>
BinaryScaling sum_scaling(Real a, Real b, Real output, int headroom) {
  const Real common = 2 * std::max(a, b);
  return {to_multiplier(a / common), to_multiplier(b / common),
          to_multiplier(common / (static_cast<Real>(1 << headroom) * output))};
}

BinaryScaling squared_difference_scaling(double a, double b, float output, int headroom) {
  const double common = 2 * std::max(a, b);
  return {to_multiplier(a / common), to_multiplier(b / common),
          to_multiplier(common * common / (static_cast<float>(1 << 2 * headroom) * output))};
}

bool is_logical(Kind kind) { return kind >= Kind::logical_and; }

template <typename T>
bool compare(Kind kind, T a, T b) {
  switch (kind) {
    case Kind::equal: return a == b;
    case Kind::not_equal: return a != b;
    case Kind::less: return a < b;
    case Kind::less_equal: return a <= b;
    case Kind::greater: return a > b;
    case Kind::greater_equal: return a >= b;
    default: fail_invariant("a comparison is known");
  }
}

// From the remainder that has the dividend's sign to the one that has the divisor's.
template <typename T>
T floored(T remainder, T divisor) {
  return remainder != 0 && (remainder < 0) != (divisor < 0) ? remainder + divisor : remainder;
}

float combine_reals(Kind kind, float a, float b) {
  switch (kind) {
    case Kind::add: return a + b;
    case Kind::sub: return a - b;
    case Kind::mul: return a * b;
    case Kind::minimum: return a < b || std::isnan(a) ? a : b;
    case Kind::maximum: return a > b || std::isnan(a) ? a : b;
    case Kind::prelu: return a < 0 ? a * b : a;
    case Kind::div: return a / b;
    case Kind::pow: return std::pow(a, b);
    case Kind::squared_difference: return (a - b) * (a - b);
    case Kind::floor_div: return static_cast<float>(std::floor(double{a} / b));
    case Kind::floor_mod: return floored(std::fmod(a, b), b);
    case Kind::truncated_mod: return std::fmod(a, b);
    default: fail_invariant("a function of floats is known");
  }
}

// A negative power is a fraction, and so 0, unless the base is 1 or -1.
int64_t integer_power(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  int64_t result = 1;
  for (auto bits = static_cast<uint64_t>(exponent); bits != 0;
       bits /= 2, base = wrapping_product(base, base)) {
    if (bits % 2 != 0) result = wrapping_product(result, base);
  }
  return result;
}

// Dividing by 0 gives the quotient 0 and the remainder 0.
int64_t combine_integers(Kind kind, int64_t a, int64_t b) {
  const auto difference = [&] { return wrapping_sum(a, wrapping_product(b, -1)); };
  const auto quotient = [&] { return b == 0 || b == -1 ? wrapping_product(a, b) : a / b; };
  const auto remainder = [&] { return b == 0 || b == -1 ? 0 : a % b; };
  switch (kind) {
    case Kind::add: return wrapping_sum(a, b);
    case Kind::sub: return difference();
    case Kind::mul: return wrapping_product(a, b);
    case Kind::minimum: return std::min(a, b);
    case Kind::maximum: return std::max(a, b);
    case Kind::prelu: return a < 0 ? wrapping_product(a, b) : a;
    case Kind::div: return quotient();
    case Kind::pow: return integer_power(a, b);
    case Kind::squared_difference: return wrapping_product(difference(), difference());
    case Kind::floor_div: return quotient() - (floored(remainder(), b) != remainder() ? 1 : 0);
    case Kind::floor_mod: return floored(remainder(), b);
    case Kind::truncated_mod: return remainder();
    case Kind::logical_and: return a & b;
    case Kind::logical_or: return a | b;
    case Kind::logical_xor: return a ^ b;
    default: return compare(kind, a, b) ? 1 : 0;
  }
}

// `a` is shifted as far left as it goes, and multiplied by the reciprocal of `b`.
int32_t divide(int32_t a, int32_t b, Multiplier multiplier) {
  if (a == 0) return 0;
  if (b == 0) return a > 0 ? INT32_MAX : INT32_MIN;
  if (b < 0) return divide(-a, -b, multiplier);
  const int b_zeros = std::countl_zero(static_cast<uint32_t>(b));
  const int a_shift = std::countl_zero(static_cast<uint32_t>(a < 0 ? ~a : a)) - 1;
  const int32_t quotient =
      high_product(a << a_shift, ops::reciprocal_of_one_plus((b << b_zeros) & INT32_MAX));
  const int shift = 31 - b_zeros + a_shift - multiplier.exponent;
  return shift > 31 ? 0 : round_shift(high_product(quotient, multiplier.fraction), shift);
}

// Before the output's zero point and clamp. Both operands are less their zero points.
int32_t combine_quantized(Kind kind, int32_t a, int32_t b, const BinaryScaling& scaling, int headroom) {
  if (kind == Kind::mul) return rescale(a * b, scaling.output);
  if (kind == Kind::prelu) return a >= 0 ? rescale(a, scaling.first) : rescale(a * b, scaling.second);
  if (kind == Kind::div) return divide(a, b, scaling.output);
  const int32_t first = rescale(a << headroom, scaling.first),
                second = rescale(b << headroom, scaling.second);
  if (is_comparison(kind)) return compare(kind, first, second) ? 1 : 0;
  if (kind == Kind::squared_difference) return rescale((first - second) * (first - second), scaling.output);
  return rescale(kind == Kind::add ? first + second : first - second, scaling.output);
}

void check_scales(Kind kind, const Graph& graph, const Node& node) {
  const Tensor &a = graph.input(node, 0), &b = graph.input(node, 1), &output = graph.output(node);
  if (kind == Kind::div && a.type != DType::int8) ops::refuse_type(a);
  if (kind == Kind::pow || (kind >= Kind::floor_div && kind <= Kind::truncated_mod)) ops::refuse_type(a);
  // An int16 less its zero point has 17 bits, and a product of two would overflow.
  const bool sums = kind == Kind::add || kind == Kind::sub;
  const auto expect = sums ? ops::expect_affine : ops::expect_quantized;
  expect(a, "first input");
  expect(b, "second input");
  const float larger = std::max(a.quantization.scale(), b.quantization.scale());
  if (is_comparison(kind)) return;
  expect(output, "output");
  // The first test keeps the derivation finite. TensorFlow Lite Micro aborts on the second.
  if ((sums || kind == Kind::div) &&
      (larger > 0x1p100F || binary_scaling(graph, node).output.exponent > (sums ? 0 : 22))) {
    fail(Fault::unsupported, "an input's scale, {}, is too large for its output's, {}",
         sums ? larger : a.quantization.scale(), output.quantization.scale());
  }
}

}  // namespace

bool is_comparison(Kind kind) { return kind >= Kind::equal && !is_logical(kind); }

bool rescales(const Graph& graph, const Node& node) {
  const Kind kind = std::get<Binary>(node.op).kind;
  if (kind == Kind::minimum || kind == Kind::maximum) return false;
  const auto is_quantized = [&](TensorId id) { return domain_of(graph.tensors[id]) == Domain::quantized; };
  return std::ranges::any_of(node.inputs, is_quantized) || is_quantized(node.outputs[0]);
}

int headroom_bits(Kind kind, DType type) {
  if (kind == Kind::squared_difference) return type == DType::int8 ? 7 : 0;
  return type == DType::int8 ? 20 : 15;
}

BinaryScaling binary_scaling(const Graph& graph, const Node& node) {
  if (!rescales(graph, node)) return {};
  const Kind kind = std::get<Binary>(node.op).kind;
  const float a = graph.input(node, 0).quantization.scale(), b = graph.input(node, 1).quantization.scale();
  if (is_comparison(kind)) {
    // In fine steps of the larger scale. Those of TensorFlow Lite Micro are 1/256, whatever the scales.
    const double unit = 2.0 * std::max(a, b);
    return {to_multiplier(a / unit), to_multiplier(b / unit)};
  }
  const float output = graph.output(node).quantization.scale();
  const int headroom = headroom_bits(kind, graph.input(node).type);
  switch (kind) {
    case Kind::add: return sum_scaling<double>(a, b, output, headroom);
    case Kind::sub: return sum_scaling<float>(a, b, output, headroom);
    case Kind::mul: return {.output = to_multiplier(double{a} * b / output)};
    case Kind::prelu: return {to_multiplier(double{a} / output), to_multiplier(double{a} * b / output)};
    case Kind::div: return {.output = to_multiplier(a / (b * output))};
    default: return squared_difference_scaling(a, b, output, headroom);
  }
}

namespace ops {

void check(const Binary& binary, const Graph& graph, const Node& node) {
  expect_inputs(node, 2, 2);
  const Tensor &a = graph.input(node, 0), &b = graph.input(node, 1), &output = graph.output(node);
  const Kind kind = binary.kind;
  const bool has_byte_slope = kind == Kind::prelu && a.type == DType::int16 && b.type == DType::int8 &&
                              domain_of(a) == Domain::quantized;
  if (a.type != b.type && !has_byte_slope)
    fail(Fault::unsupported, "its inputs are {} and {}", name_of(a.type), name_of(b.type));
  if (output.type != (is_comparison(kind) ? DType::boolean : a.type))
    fail(Fault::unsupported, "it takes {} to {}", name_of(a.type), name_of(output.type));
  if (is_logical(kind) != (a.type == DType::boolean) && !is_comparison(kind)) refuse_type(a);
  expect_broadcast(graph, node);

  const bool is_basic = kind == Kind::add || kind == Kind::sub || kind == Kind::mul || kind == Kind::div;
  if (!is_basic && binary.activation != Activation::none)
    fail(Fault::unsupported, "it has a fused activation");
  if (rescales(graph, node)) check_scales(kind, graph, node);
}

Bytes compute(const Binary& binary, const Graph& graph, const Node& node, Inputs inputs) {
  const Tensor &first = graph.input(node, 0), &second = graph.input(node, 1), &output = graph.output(node);
  const StridedView first_view = broadcast_view(first.shape, output.shape);
  const StridedView second_view = broadcast_view(second.shape, output.shape);
  const Kind kind = binary.kind;
  const RealClamp limits = real_clamp(binary.activation);
  if (first.type == DType::float32) {
    const auto a = [&](int64_t i) { return element_at<float>(*inputs[0], first_view.locate(i)); };
    const auto b = [&](int64_t i) { return element_at<float>(*inputs[1], second_view.locate(i)); };
    if (is_comparison(kind))
      return generate_elements(output, [&](int64_t i) { return compare(kind, a(i), b(i)); });
    return generate_elements(output, [&](int64_t i) {
      return std::clamp(combine_reals(kind, a(i), b(i)), limits.min, limits.max);
    });
  }

  const auto a = [&](int64_t i) { return integer_at(*inputs[0], first.type, first_view.locate(i)); };
  const auto b = [&](int64_t i) { return integer_at(*inputs[1], second.type, second_view.locate(i)); };
  if (!rescales(graph, node)) {
    const Bytes wrapped =
        generate_elements(output, [&](int64_t i) { return combine_integers(kind, a(i), b(i)); });
    const int64_t min = truncated(limits.min, output.type), max = truncated(limits.max, output.type);
    return generate_elements(
        output, [&](int64_t i) { return std::clamp(integer_at(wrapped, output.type, i), min, max); });
  }
  const BinaryScaling scaling = binary_scaling(graph, node);
  const Clamp clamp = is_comparison(kind) ? Clamp{0, 1} : activation_clamp(binary.activation, output);
  const int headroom = headroom_bits(kind, first.type);
  return generate_elements(output, [&](int64_t i) {
    const int64_t value =
        combine_quantized(kind, static_cast<int32_t>(a(i)) - first.quantization.zero_point,
                          static_cast<int32_t>(b(i)) - second.quantization.zero_point, scaling, headroom);
    return clamped(value + output.quantization.zero_point, clamp);
  });
}

}  // namespace ops
}  // namespace snugc
