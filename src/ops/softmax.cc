// Functions of each vector along the last axis.
#include <bit>
#include <cmath>

#include "ops/block_sum.h"
#include "ops/elements.h"
#include "ops/families.h"
#include "ops/layer_norm.h"
#include "ops/parameters.h"
#include "ops/scaling.h"

namespace snugc {

SoftmaxScaling softmax_scaling(const Graph& graph, const Node& node) {
  const double step = double{std::get<Softmax>(node.op).beta} * graph.input(node).quantization.scale();
  if (graph.input(node).type == DType::int16) return {to_multiplier(step / (10.0 / 65535))};
  const double to_q5 = std::min(std::ldexp(step, 26), 0x1p31 - 1);
  return {to_multiplier(to_q5), static_cast<int32_t>(std::min(ops::input_radius(to_q5, 5), 255.0))};
}

std::array<int32_t, 256> softmax_exponentials(const Graph& graph, const Node& node) {
  const SoftmaxScaling scaling = softmax_scaling(graph, node);
  std::array<int32_t, 256> exponentials{};
  for (int below = 0; below <= scaling.cutoff; ++below)
    exponentials[below] = ops::exp_of_negative(rescale(-below, scaling.multiplier), 5);
  return exponentials;
}

ops::Curve softmax_exponential_curve() {
  return ops::fit_curve([](float x) { return std::exp(x); }, 10.0F / 65535, INT16_MAX, 2.0F / 65535);
}

ops::Curve softmax_reciprocal_curve() {
  return ops::fit_curve([](float x) { return 1 / (1 + x); }, 1.0F / 65535, INT16_MIN, 2.0F / 65535);
}

namespace ops {
namespace {

// So many int16 exponentials, or squares of int8, add up without leaving an int32.
constexpr int64_t max_int16_depth = 1 << 16;
constexpr int64_t max_squared_depth = 1 << 15;
// The same for those of int8. A sum that saturates shows only in a logarithm or in 16 bits.
constexpr int64_t max_int8_depth = (1 << 12) - 1;

// `change` turns each vector of the first input into that of the output. T is float, or else int32_t.
template <typename T, typename Change>
Bytes change_vectors(const Graph& graph, const Node& node, const Bytes& bytes, Change change) {
  const Tensor& input = graph.input(node);
  std::vector<T> values(element_count(input.shape));
  for (int64_t i = 0; i < std::ssize(values); ++i)
    values[i] =
        std::is_same_v<T, float> ? element_at<T>(bytes, i) : static_cast<T>(integer_at(bytes, input.type, i));
  for (int64_t first = 0; first < std::ssize(values); first += input.shape.back())
    change(std::span(values).subspan(first, input.shape.back()));
  return generate_elements(graph.output(node), [&](int64_t i) { return values[i]; });
}

template <typename Term>
float sum_over(std::span<const float> vector, Term term) {
  BlockSum<float> sum(value_block_terms);
  for (int64_t i = 0; i < std::ssize(vector); ++i) sum.add(i, term(vector[i]));
  return sum.total();
}

void real_softmax(const Softmax& softmax, std::span<float> vector) {
  float largest = -INFINITY;
  for (const float x : vector) largest = x > largest ? x : largest;
  for (float& x : vector) x = (x - largest) * softmax.beta;
  const float sum = sum_over(vector, [](float x) { return std::exp(x); });
  for (float& x : vector) x = softmax.logarithm ? x - std::log(sum) : std::exp(x) / sum;
}

// Turns each value into its distance below the largest, and returns the sum of their exponentials in Q12.
int32_t to_distances(std::span<int32_t> vector, const std::array<int32_t, 256>& exponentials) {
  const int32_t largest = std::ranges::max(vector);
  int64_t sum = 0;
  for (int32_t& x : vector) sum += round_shift(exponentials[x = largest - x], 12);
  return clamped(sum, limits_of(DType::int32));
}

void int8_softmax(std::span<int32_t> vector, const std::array<int32_t, 256>& exponentials, DType output) {
  const int32_t sum = to_distances(vector, exponentials);
  // sum = (1 + fraction) * 2^magnitude
  const int leading_zeros = std::countl_zero(static_cast<uint32_t>(sum));
  const int magnitude = 12 - leading_zeros;
  const int32_t reciprocal = reciprocal_of_one_plus((sum << leading_zeros) & INT32_MAX);
  for (int32_t& x : vector) {
    const int32_t share =
        round_shift(high_product(reciprocal, exponentials[x]), magnitude + 31 - 8 * element_bytes(output));
    x = clamped(int64_t{share} + limits_of(output).min, limits_of(output));
  }
}

void int8_log_softmax(std::span<int32_t> vector, const std::array<int32_t, 256>& exponentials,
                      SoftmaxScaling scaling) {
  const int32_t log_sum = fixed_log(to_distances(vector, exponentials));
  for (int32_t& x : vector) {
    // In Q5. Anything from -16 down gives the least output.
    const int32_t scaled = x > scaling.cutoff ? INT32_MIN : rescale(-x, scaling.multiplier);
    x = clamped(round_shift(std::max(scaled, -(1 << 30)) - log_sum, 22) + 127, {});
  }
}

void int16_softmax(std::span<int32_t> vector, Multiplier multiplier) {
  static const Curve exponential = softmax_exponential_curve(), reciprocal = softmax_reciprocal_curve();
  constexpr Clamp limits = limits_of(DType::int16);
  const int32_t largest = std::ranges::max(vector);
  int32_t sum = 0;
  for (int32_t& x : vector)
    sum += x = follow_curve(exponential, clamped(rescale(x - largest, multiplier) + limits.max, limits));
  // sum = (1 + fraction / 2^16) * 2^shift
  const int shift = 31 - std::countl_zero(static_cast<uint32_t>(sum));
  const int32_t fraction = (((sum << (30 - shift) >> 13) + 1) >> 1) - (1 << 16);
  const int32_t scale = follow_curve(reciprocal, clamped(fraction + limits.min, limits));
  for (int32_t& x : vector) x = clamped((x * scale + (1 << (shift - 1))) >> shift, limits);
}

void expect_quantization(const Tensor& output, int steps, int32_t zero_point, float tolerance = 0) {
  const Quantization& found = output.quantization;
  expect_one_scale(output, "output");
  if (std::abs(found.scale() * static_cast<float>(steps) - 1) > tolerance || found.zero_point != zero_point) {
    fail(Fault::unsupported, "its output has scale {} and zero point {}, not 1/{} and {}", found.scale(),
         found.zero_point, steps, zero_point);
  }
}

void expect_vectors(const Tensor& input, const Tensor& output, int64_t most_depth) {
  if (input.shape.empty()) fail(Fault::invalid, "its input is a scalar");
  expect_output_shape(output, input.shape);
  if (input.shape.back() > most_depth)
    fail(Fault::unsupported, "its vectors have more than {} values", most_depth);
}

void normalize_reals(const Normalize& normalize, std::span<float> vector, Inputs parameters) {
  const auto depth = static_cast<float>(vector.size());
  if (normalize.kind == Normalize::Kind::layer) {
    const float sum = sum_over(vector, std::identity{});
    for (float& x : vector) x -= sum / depth;
  }
  const float squares = sum_over(vector, [](float x) { return x * x; });
  if (normalize.kind == Normalize::Kind::l2) {
    for (float& x : vector) x /= std::max(std::sqrt(squares), normalize.epsilon);
    return;
  }
  const float factor = 1 / std::sqrt(squares / depth + normalize.epsilon);
  for (int64_t i = 0; i < std::ssize(vector); ++i) {
    vector[i] *= factor;
    if (!parameters.empty()) vector[i] *= element_at<float>(*parameters[0], i);
    if (parameters.size() > 1) vector[i] += element_at<float>(*parameters[1], i);
  }
}

void normalize_int8(std::span<int32_t> vector, int32_t zero_point) {
  int32_t squares = 0;
  for (int32_t& x : vector) {
    x -= zero_point;
    squares += x * x;
  }
  const Multiplier root = inverse_sqrt(squares);
  for (int32_t& x : vector) x = clamped(rescale(x, {root.fraction, root.exponent + 7}), {});
}

}  // namespace

void check(const Softmax& softmax, const Graph& graph, const Node& node) {
  expect_inputs(node, 1, 1);
  const Tensor &input = graph.input(node), &output = graph.output(node);
  expect_vectors(input, output, input.type == DType::int16 ? max_int16_depth : size_limit_bytes);
  if (!std::isfinite(softmax.beta) || softmax.beta <= 0)
    fail(Fault::unsupported, "its beta is {}, which is not a positive number", softmax.beta);
  const bool widens = input.type == DType::int8 && output.type == DType::int16 && !softmax.logarithm;
  if (!widens) expect_same_type(input, output);
  if (input.type == DType::float32) return;
  expect_quantized(input, "input");
  if (widens || softmax.logarithm) expect_vectors(input, output, max_int8_depth);
  if (widens) return expect_quantization(output, 65536, INT16_MIN, 1e-3F);
  if (input.type == DType::int8)
    return expect_quantization(output, softmax.logarithm ? 16 : 256, softmax.logarithm ? 127 : -128);
  if (softmax.logarithm) refuse_type(input);
  expect_quantization(output, 32768, 0, 1e-3F);
  if (softmax_scaling(graph, node).multiplier.exponent > 15)
    fail(Fault::unsupported, "its input's scale, {}, is too large", input.quantization.scale());
}

Bytes compute(const Softmax& softmax, const Graph& graph, const Node& node, Inputs inputs) {
  const DType type = graph.input(node).type;
  if (type == DType::float32)
    return change_vectors<float>(graph, node, *inputs[0],
                                 [&](std::span<float> vector) { real_softmax(softmax, vector); });
  const SoftmaxScaling scaling = softmax_scaling(graph, node);
  const std::array<int32_t, 256> exponentials = softmax_exponentials(graph, node);
  return change_vectors<int32_t>(graph, node, *inputs[0], [&](std::span<int32_t> vector) {
    if (type == DType::int16) return int16_softmax(vector, scaling.multiplier);
    if (softmax.logarithm) return int8_log_softmax(vector, exponentials, scaling);
    int8_softmax(vector, exponentials, graph.output(node).type);
  });
}

void check(const Normalize& normalize, const Graph& graph, const Node& node) {
  const bool is_l2 = normalize.kind == Normalize::Kind::l2;
  expect_inputs(node, 1, is_l2 ? 1 : 3);
  const Tensor &input = graph.input(node), &output = graph.output(node);
  expect_same_type(input, output);
  expect_vectors(input, output, input.type == DType::int8 ? max_squared_depth : size_limit_bytes);
  if (!std::isfinite(normalize.epsilon) || normalize.epsilon < 0)
    fail(Fault::invalid, "its epsilon is {}", normalize.epsilon);
  if (is_l2 && input.type == DType::int8) {
    expect_one_scale(input, "input");
    return expect_quantization(output, 128, 0, 1e-3F);
  }
  for (const TensorId id : std::span(node.inputs).subspan(input.type == DType::int8 ? 1 : 0)) {
    const Tensor& tensor = graph.tensors[id];
    if (tensor.type != DType::float32) refuse_type(tensor);
  }
  for (const TensorId id : std::span(node.inputs).subspan(1)) {
    if (const Shape& shape = graph.tensors[id].shape; element_count(shape) != input.shape.back())
      fail(Fault::invalid, "a scale or bias of {} does not suit {}", to_text(shape), to_text(input.shape));
  }
  if (input.type != DType::int8) return;
  expect_one_scale(input, "input");
  expect_one_scale(output, "output");
  norm_scaling(graph, node);
}

Bytes compute(const Normalize& normalize, const Graph& graph, const Node& node, Inputs inputs) {
  const Tensor& input = graph.input(node);
  if (input.type == DType::int8 && normalize.kind != Normalize::Kind::l2) {
    const NormScaling scaling = norm_scaling(graph, node);
    return change_vectors<int32_t>(graph, node, *inputs[0],
                                   [&](std::span<int32_t> vector) { normalize_steps(scaling, vector); });
  }
  if (input.type == DType::int8) {
    return change_vectors<int32_t>(graph, node, *inputs[0], [&](std::span<int32_t> vector) {
      normalize_int8(vector, input.quantization.zero_point);
    });
  }
  return change_vectors<float>(graph, node, *inputs[0], [&](std::span<float> vector) {
    normalize_reals(normalize, vector, inputs.subspan(1));
  });
}

}  // namespace ops
}  // namespace snugc
