#include "ops/families.h"
#include "ops/parameters.h"
#include "ops/strided.h"

namespace snugc {
namespace {

using Kind = Binary::Kind;

constexpr int headroom_bits = 20;

// TensorFlow Lite Micro derives these in double for add, and in float for sub.
template <typename Real>
BinaryScaling sum_scaling(Real a, Real b, Real output) {
  const Real common = 2 * std::max(a, b);
  return {to_multiplier(a / common), to_multiplier(b / common),
          to_multiplier(common / ((1 << headroom_bits) * output))};
}

// Before the output's zero point and clamp. Both operands are less their zero points.
int32_t combine(Kind kind, int32_t a, int32_t b, const BinaryScaling& scaling) {
  if (kind == Kind::mul) return rescale(a * b, scaling.output);
  if (kind == Kind::prelu) return a >= 0 ? rescale(a, scaling.first) : rescale(a * b, scaling.second);
  const int32_t first = rescale(a << headroom_bits, scaling.first);
  const int32_t second = rescale(b << headroom_bits, scaling.second);
  return rescale(kind == Kind::add ? first + second : first - second, scaling.output);
}

}  // namespace

BinaryScaling binary_scaling(const Graph& graph, const Node& node) {
  const float a = graph.input(node, 0).quantization.scale();
  const float b = graph.input(node, 1).quantization.scale();
  const float output = graph.output(node).quantization.scale();
  switch (std::get<Binary>(node.op).kind) {
    case Kind::add: return sum_scaling<double>(a, b, output);
    case Kind::sub: return sum_scaling<float>(a, b, output);
    case Kind::mul: return {.output = to_multiplier(double{a} * b / output)};
    case Kind::prelu: return {to_multiplier(double{a} / output), to_multiplier(double{a} * b / output)};
    default: break;
  }
  return {};
}

namespace ops {

void check(const Binary& binary, const Graph& graph, const Node& node) {
  expect_inputs(node, 2, 2);
  const Tensor &a = graph.input(node, 0), &b = graph.input(node, 1), &output = graph.output(node);
  expect_int8(a, "first input");
  expect_int8(b, "second input");
  expect_int8(output, "output");
  const std::optional<Shape> shape = broadcast_shape(a.shape, b.shape);
  if (!shape)
    fail(Fault::invalid, "its inputs {} and {} do not broadcast", to_text(a.shape), to_text(b.shape));
  expect_output_shape(output, *shape);

  const bool sums = binary.kind == Kind::add || binary.kind == Kind::sub;
  if (!sums && binary.kind != Kind::mul && binary.activation != Activation::none)
    fail(Fault::unsupported, "it has a fused activation");
  if (!sums) return;
  // The first test keeps the derivation finite. TensorFlow Lite Micro aborts on the second.
  const float larger = std::max(a.quantization.scale(), b.quantization.scale());
  if (larger > 0x1p100F || binary_scaling(graph, node).output.exponent > 0) {
    fail(Fault::unsupported, "an input's scale, {}, is too large for its output's, {}", larger,
         output.quantization.scale());
  }
}

Bytes compute(const Binary& binary, const Graph& graph, const Node& node, Inputs inputs) {
  const Tensor &first = graph.input(node, 0), &second = graph.input(node, 1), &output = graph.output(node);
  const StridedView first_view = broadcast_view(first.shape, output.shape);
  const StridedView second_view = broadcast_view(second.shape, output.shape);
  const BinaryScaling scaling = binary_scaling(graph, node);
  const Clamp clamp = activation_clamp(binary.activation, output);
  Bytes bytes(output.size_bytes());
  for (int64_t i = 0; i < std::ssize(bytes); ++i) {
    const int32_t a = as_int8(*inputs[0])[first_view.locate(i)];
    const int32_t b = as_int8(*inputs[1])[second_view.locate(i)];
    if (binary.kind == Kind::minimum) {
      bytes[i] = saturate(std::min(a, b));
    } else if (binary.kind == Kind::maximum) {
      bytes[i] = saturate(std::max(a, b));
    } else {
      const int64_t value = combine(binary.kind, a - first.quantization.zero_point,
                                    b - second.quantization.zero_point, scaling);
      bytes[i] = saturate(value + output.quantization.zero_point, clamp);
    }
  }
  return bytes;
}

}  // namespace ops
}  // namespace snugc
