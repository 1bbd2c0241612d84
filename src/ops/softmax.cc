#include <bit>
#include <cmath>
#include <limits>

#include "ops/families.h"
#include "ops/parameters.h"
#include "ops/transcendental.h"

namespace snugc {

std::array<int32_t, 256> softmax_exponentials(const Graph& graph, const Node& node) {
  const double beta = std::get<Softmax>(node.op).beta;
  const double to_q5 = std::min(std::ldexp(beta * graph.input(node).quantization.scale(), 26), 0x1p31 - 1);
  const double cutoff = ops::input_radius(to_q5, 5);
  std::array<int32_t, 256> exponentials{};
  for (int below = 0; below < 256 && below <= cutoff; ++below)
    exponentials[below] = ops::exp_of_negative(rescale(-below, to_multiplier(to_q5)), 5);
  return exponentials;
}

namespace ops {

void check(const Softmax& softmax, const Graph& graph, const Node& node) {
  expect_inputs(node, 1, 1);
  const Tensor &input = graph.input(node), &output = graph.output(node);
  expect_int8(input, "input");
  expect_int8(output, "output");
  if (input.shape.empty()) fail(Fault::invalid, "its input is a scalar");
  expect_output_shape(output, input.shape);
  if (!std::isfinite(softmax.beta) || softmax.beta <= 0)
    fail(Fault::unsupported, "its beta is {}, which is not a positive number", softmax.beta);
  if (output.quantization.scale() != 1.0F / 256 || output.quantization.zero_point != -128) {
    fail(Fault::unsupported, "its output has scale {} and zero point {}, not 1/256 and -128",
         output.quantization.scale(), output.quantization.zero_point);
  }
}

Bytes compute(const Softmax&, const Graph& graph, const Node& node, Inputs inputs) {
  constexpr int sum_integer_bits = 12;
  const std::array<int32_t, 256> exponentials = softmax_exponentials(graph, node);
  const int64_t depth = graph.input(node).shape.back();
  Bytes output;
  for (int64_t first = 0; first < std::ssize(*inputs[0]); first += depth) {
    const std::span row(as_int8(*inputs[0]) + first, depth);
    const int largest = std::ranges::max(row);
    int64_t wide_sum = 0;
    for (const int value : row) wide_sum += round_shift(exponentials[largest - value], sum_integer_bits);

    // sum = (1 + fraction) * 2^magnitude
    const auto sum = static_cast<uint32_t>(std::min<int64_t>(wide_sum, std::numeric_limits<int32_t>::max()));
    const int leading_zeros = std::countl_zero(sum);
    const int magnitude = sum_integer_bits - leading_zeros;
    const int32_t reciprocal =
        reciprocal_of_one_plus(static_cast<int32_t>((sum << leading_zeros) - (1U << 31)));
    for (const int value : row) {
      const int32_t share = high_product(reciprocal, exponentials[largest - value]);
      output.push_back(saturate(round_shift(share, magnitude + 31 - 8) - 128));
    }
  }
  return output;
}

}  // namespace ops
}  // namespace snugc
