// Operators that gather values along axes. Floats are added in the order in which they are stored; import
// splits a long sum into short ones.
#include <bit>
#include <cmath>

#include "base/text.h"
#include "ops/block_sum.h"
#include "ops/elements.h"
#include "ops/families.h"
#include "ops/parameters.h"
#include "ops/scaling.h"
#include "ops/strided.h"

namespace snugc {
namespace {

using Kind = Reduce::Kind;

Shape reduced_shape(const std::vector<int>& axes, Shape shape) {
  for (const int axis : axes) shape[axis] = 1;
  return shape;
}

int64_t averaged_count(const Graph& graph, const Node& node) {
  return element_count(graph.input(node).shape) / element_count(graph.output(node).shape);
}

}  // namespace

Multiplier mean_multiplier(const Graph& graph, const Node& node) {
  const Multiplier ratio = scale_ratio(graph, node);
  const int64_t count = averaged_count(graph, node);
  const int shift = std::min<int>(std::bit_width(static_cast<uint64_t>(count)) - 1, 31 + ratio.exponent);
  return {static_cast<int32_t>((int64_t{ratio.fraction} << shift) / count), ratio.exponent - shift};
}

AroundAxis around_axis(const Shape& shape, int axis) {
  return {element_count({shape.begin(), shape.begin() + axis}), shape[axis],
          element_count({shape.begin() + axis + 1, shape.end()})};
}

namespace ops {
namespace {

void expect_reduction(const std::vector<int>& axes, const Graph& graph, const Node& node) {
  expect_inputs(node, 1, 1);
  const Tensor &input = graph.input(node), &output = graph.output(node);
  int previous = -1;
  for (const int axis : axes) {
    if (axis <= std::exchange(previous, axis) || axis >= std::ssize(input.shape))
      fail(Fault::invalid, "it reduces axes [{}] of {}", join(axes, ", "), to_text(input.shape));
  }
  const Shape reduced = reduced_shape(axes, input.shape);
  if (element_count(output.shape) != element_count(reduced)) expect_output_shape(output, reduced);
}

void check_sum(const std::vector<int>& axes, const Graph& graph, const Node& node) {
  expect_reduction(axes, graph, node);
  const Tensor &input = graph.input(node), &output = graph.output(node);
  expect_same_type(input, output);
  if (input.type == DType::boolean) refuse_type(input);
  if (domain_of(input) != Domain::quantized && domain_of(output) != Domain::quantized) return;
  expect_affine(input, "input");
  expect_affine(output, "output");
  const int64_t most_int16_values = max_averaged_int16_count / (input.quantization.zero_point != 0 ? 2 : 1);
  const int64_t most_values = input.type == DType::int16 ? most_int16_values : max_averaged_count;
  if (averaged_count(graph, node) > most_values)
    fail(Fault::unsupported, "it adds up more than {} values", most_values);
}

template <typename T>
T value_at(const Bytes& bytes, DType type, int64_t index) {
  if constexpr (std::is_same_v<T, float>) return element_at<float>(bytes, index);
  return static_cast<T>(integer_at(bytes, type, index));
}

float sum_of(float a, float b) { return a + b; }
int64_t sum_of(int64_t a, int64_t b) { return wrapping_sum(a, b); }
float product_of(float a, float b) { return a * b; }
int64_t product_of(int64_t a, int64_t b) { return wrapping_product(a, b); }

// T is float or int64_t. Maxima and minima pass over NaN.
template <typename T>
std::vector<T> fold(Kind kind, const std::vector<int>& axes, const Tensor& input, const Bytes& bytes) {
  using Limits = std::numeric_limits<T>;
  const T most = Limits::has_infinity ? Limits::infinity() : Limits::max();
  const T least = Limits::has_infinity ? -most : Limits::min();
  const Shape reduced = reduced_shape(axes, input.shape);
  const StridedView result_of = broadcast_view(reduced, input.shape);
  std::vector<T> results(element_count(reduced), std::array<T, 4>{0, 1, least, most}[static_cast<int>(kind)]);
  for (int64_t i = 0, count = element_count(input.shape); i < count; ++i) {
    const T x = value_at<T>(bytes, input.type, i);
    T& result = results[result_of.locate(i)];
    switch (kind) {
      case Kind::sum: result = sum_of(result, x); break;
      case Kind::product: result = product_of(result, x); break;
      case Kind::maximum: result = std::max(result, x); break;
      case Kind::minimum: result = std::min(result, x); break;
    }
  }
  return results;
}

// What fold() gives, with each result passed through `finish`.
template <typename T, typename Finish>
Bytes reduced(Kind kind, const std::vector<int>& axes, const Graph& graph, const Node& node,
              const Bytes& bytes, Finish finish) {
  const std::vector<T> results = fold<T>(kind, axes, graph.input(node), bytes);
  return generate_elements(graph.output(node), [&](int64_t i) { return finish(results[i]); });
}

Bytes rescaled_sums(const std::vector<int>& axes, const Graph& graph, const Node& node, const Bytes& bytes,
                    Multiplier multiplier) {
  const Tensor& output = graph.output(node);
  const int64_t offset = averaged_count(graph, node) * graph.input(node).quantization.zero_point;
  return reduced<int64_t>(Kind::sum, axes, graph, node, bytes, [&](int64_t sum) {
    const int64_t steps = rescale(static_cast<int32_t>(sum - offset), multiplier);
    return clamped(steps + output.quantization.zero_point, limits_of(output.type));
  });
}

// NaN is never the extreme, unless all values are.
template <typename T>
Bytes find_extremes(const ArgExtreme& extreme, const Tensor& input, const Bytes& bytes,
                    const Tensor& output) {
  const AroundAxis shape = around_axis(input.shape, extreme.axis);
  return generate_elements(output, [&](int64_t result) {
    const auto at = [&](int64_t index) {
      return value_at<T>(bytes, input.type,
                         (result / shape.inner * shape.depth + index) * shape.inner + result % shape.inner);
    };
    int64_t best = 0;
    for (int64_t index = 1; index < shape.depth; ++index) {
      const T x = at(index), held = at(best);
      if ((extreme.largest ? x > held : x < held) || (extreme.last_of_equals && x == held) ||
          (std::isnan(held) && !std::isnan(x)))
        best = index;
    }
    return best;
  });
}

template <typename T>
Bytes accumulate(const CumulativeSum& sum, const Tensor& tensor, const Bytes& bytes) {
  const auto [outer, depth, inner] = around_axis(tensor.shape, sum.axis);
  std::vector<T> results(outer * depth * inner);
  for (int64_t line = 0; line < outer * inner; ++line) {
    T earlier = 0, block = 0;
    for (int64_t step = 0; step < depth; ++step) {
      if (step % value_block_terms == 0) earlier = sum_of(earlier, std::exchange(block, 0));
      const int64_t i =
          (line / inner * depth + (sum.reverse ? depth - 1 - step : step)) * inner + line % inner;
      const T before = std::exchange(block, sum_of(block, value_at<T>(bytes, tensor.type, i)));
      results[i] = sum_of(earlier, sum.exclusive ? before : block);
    }
  }
  return generate_elements(tensor, [&](int64_t i) { return results[i]; });
}

}  // namespace

void check(const Mean& mean, const Graph& graph, const Node& node) { check_sum(mean.axes, graph, node); }

Bytes compute(const Mean& mean, const Graph& graph, const Node& node, Inputs inputs) {
  const Tensor& input = graph.input(node);
  const int64_t count = averaged_count(graph, node);
  if (domain_of(input) == Domain::quantized)
    return rescaled_sums(mean.axes, graph, node, *inputs[0], mean_multiplier(graph, node));
  if (input.type == DType::float32)
    return reduced<float>(Kind::sum, mean.axes, graph, node, *inputs[0],
                          [&](float sum) { return sum / static_cast<float>(count); });
  // A sum of anything but int64 has 32 bits. The quotient is truncated.
  return reduced<int64_t>(Kind::sum, mean.axes, graph, node, *inputs[0], [&](int64_t sum) {
    return (input.type == DType::int64 ? sum : static_cast<int32_t>(sum)) / count;
  });
}

void check(const Reduce& reduce, const Graph& graph, const Node& node) {
  if (reduce.kind == Kind::sum) return check_sum(reduce.axes, graph, node);
  expect_reduction(reduce.axes, graph, node);
  const Tensor &input = graph.input(node), &output = graph.output(node);
  expect_same_type(input, output);
  const Domain domain = domain_of(input);
  if (reduce.kind == Kind::product && (domain == Domain::quantized || domain == Domain::boolean))
    refuse_type(input);
  if (domain == Domain::quantized && input.quantization != output.quantization)
    fail(Fault::unsupported, "its input is not quantised as its output is");
}

Bytes compute(const Reduce& reduce, const Graph& graph, const Node& node, Inputs inputs) {
  const Domain domain = domain_of(graph.input(node));
  if (domain == Domain::quantized && reduce.kind == Kind::sum)
    return rescaled_sums(reduce.axes, graph, node, *inputs[0], scale_ratio(graph, node));
  if (domain == Domain::real)
    return reduced<float>(reduce.kind, reduce.axes, graph, node, *inputs[0], [](float x) { return x; });
  return reduced<int64_t>(reduce.kind, reduce.axes, graph, node, *inputs[0], [](int64_t x) { return x; });
}

void check(const StoredSum& sum, const Graph& graph, const Node& node) {
  expect_reduction(sum.axes, graph, node);
  if (graph.input(node).type != DType::int8) refuse_type(graph.input(node));
  if (graph.output(node).type != DType::int32) refuse_type(graph.output(node));
}

Bytes compute(const StoredSum& sum, const Graph& graph, const Node& node, Inputs inputs) {
  return reduced<int64_t>(Kind::sum, sum.axes, graph, node, *inputs[0], [](int64_t x) { return x; });
}

void check(const Average& /*average*/, const Graph& graph, const Node& node) {
  expect_reduction({}, graph, node);
  if (graph.input(node).type != DType::int32) refuse_type(graph.input(node));
  if (graph.output(node).type != DType::int8) refuse_type(graph.output(node));
}

Bytes compute(const Average& average, const Graph& graph, const Node& node, Inputs inputs) {
  const Tensor& output = graph.output(node);
  const Clamp clamp = activation_clamp(average.activation, output);
  return generate_elements(output, [&](int64_t i) {
    const int64_t sum = element_at<int32_t>(*inputs[0], i);
    if (!average.rescaling) return clamped(rounded_quotient(sum, average.count), clamp);
    const auto [zero_point, fraction, exponent] = *average.rescaling;
    const int64_t steps =
        rescale(static_cast<int32_t>(sum - average.count * zero_point), {fraction, exponent});
    return clamped(steps + output.quantization.zero_point, clamp);
  });
}

void check(const ArgExtreme& extreme, const Graph& graph, const Node& node) {
  expect_reduction({extreme.axis}, graph, node);
  if (const DType type = graph.output(node).type; type != DType::int32 && type != DType::int64)
    fail(Fault::unsupported, "its output is {}, not int32 or int64", name_of(type));
}

Bytes compute(const ArgExtreme& extreme, const Graph& graph, const Node& node, Inputs inputs) {
  const Tensor& input = graph.input(node);
  const auto find = input.type == DType::float32 ? find_extremes<float> : find_extremes<int64_t>;
  return find(extreme, input, *inputs[0], graph.output(node));
}

void check(const CumulativeSum& sum, const Graph& graph, const Node& node) {
  expect_like_input(graph, node);
  const Tensor& input = graph.input(node);
  expect_axis(sum.axis, input.shape);
  if (domain_of(input) == Domain::quantized || input.type == DType::boolean) refuse_type(input);
}

Bytes compute(const CumulativeSum& sum, const Graph& graph, const Node& node, Inputs inputs) {
  const Tensor& input = graph.input(node);
  return (input.type == DType::float32 ? accumulate<float> : accumulate<int64_t>)(sum, input, *inputs[0]);
}

}  // namespace ops
}  // namespace snugc
