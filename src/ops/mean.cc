#include <bit>

#include "base/text.h"
#include "ops/families.h"
#include "ops/parameters.h"
#include "ops/strided.h"

namespace snugc {
namespace {

Shape reduced_shape(const Mean& mean, Shape shape) {
  for (const int axis : mean.axes) shape[axis] = 1;
  return shape;
}

int64_t averaged_count(const Graph& graph, const Node& node) {
  return element_count(graph.input(node).shape) / element_count(graph.output(node).shape);
}

}  // namespace

Multiplier mean_multiplier(const Graph& graph, const Node& node) {
  const Multiplier ratio =
      to_multiplier(double{graph.input(node).quantization.scale()} / graph.output(node).quantization.scale());
  const int64_t count = averaged_count(graph, node);
  const int shift = std::min<int>(std::bit_width(static_cast<uint64_t>(count)) - 1, 31 + ratio.exponent);
  return {static_cast<int32_t>((int64_t{ratio.fraction} << shift) / count), ratio.exponent - shift};
}

namespace ops {

void check(const Mean& mean, const Graph& graph, const Node& node) {
  expect_inputs(node, 1, 1);
  const Tensor &input = graph.input(node), &output = graph.output(node);
  expect_int8(input, "input");
  expect_int8(output, "output");
  int previous = -1;
  for (const int axis : mean.axes) {
    if (axis <= std::exchange(previous, axis) || axis >= std::ssize(input.shape))
      fail(Fault::invalid, "it reduces axes [{}] of {}", join(mean.axes, ", "), to_text(input.shape));
  }
  const Shape reduced = reduced_shape(mean, input.shape);
  if (element_count(output.shape) != element_count(reduced)) expect_output_shape(output, reduced);
  if (averaged_count(graph, node) > max_averaged_count)
    fail(Fault::unsupported, "it averages more than {} values", max_averaged_count);
}

Bytes compute(const Mean& mean, const Graph& graph, const Node& node, Inputs inputs) {
  const Tensor &input = graph.input(node), &output = graph.output(node);
  const StridedView sum_of = broadcast_view(reduced_shape(mean, input.shape), input.shape);
  std::vector<int32_t> sums(element_count(output.shape));
  for (int64_t i = 0; i < std::ssize(*inputs[0]); ++i)
    sums[sum_of.locate(i)] += as_int8(*inputs[0])[i] - input.quantization.zero_point;

  const Multiplier multiplier = mean_multiplier(graph, node);
  Bytes bytes;
  for (const int32_t sum : sums)
    bytes.push_back(saturate(int64_t{rescale(sum, multiplier)} + output.quantization.zero_point));
  return bytes;
}

}  // namespace ops
}  // namespace snugc
