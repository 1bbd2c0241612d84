// Operators that move elements of any type, and never look at them.
#include <cstring>
#include <limits>

#include "base/text.h"
#include "ops/families.h"
#include "ops/strided.h"

namespace snugc::ops {
namespace {

void expect_same_type(const Tensor& input, const Tensor& output) {
  if (input.type != output.type)
    fail(Fault::invalid, "its input is {} but its output is {}", name_of(input.type), name_of(output.type));
}

void expect_one_input(const Graph& graph, const Node& node) {
  expect_inputs(node, 1, 1);
  expect_same_type(graph.input(node), graph.output(node));
}

Bytes gather(const Bytes& source, const StridedView& view, DType type) {
  const int64_t size = element_bytes(type), count = element_count(view.shape);
  Bytes bytes(count * size);
  for (int64_t i = 0; i < count; ++i) std::memcpy(&bytes[i * size], &source[view.locate(i) * size], size);
  return bytes;
}

// Copies `part` into the box of `whole` whose first corner is `corner`.
void place(const Tensor& part, const Bytes& part_bytes, const Tensor& whole, Bytes& whole_bytes,
           const std::vector<int64_t>& corner) {
  const StridedView box =
      sliced_view(whole.shape, {corner, std::vector<int64_t>(corner.size(), 1)}, part.shape);
  const int64_t size = element_bytes(part.type), count = element_count(part.shape);
  for (int64_t i = 0; i < count; ++i)
    std::memcpy(&whole_bytes[box.locate(i) * size], &part_bytes[i * size], size);
}

}  // namespace

void check(const Reshape&, const Graph& graph, const Node& node) {
  expect_one_input(graph, node);
  const Shape &input = graph.input(node).shape, &output = graph.output(node).shape;
  if (element_count(input) != element_count(output))
    fail(Fault::invalid, "it reshapes {} to {}", to_text(input), to_text(output));
}

Bytes compute(const Reshape&, const Graph&, const Node&, Inputs inputs) { return *inputs[0]; }

void check(const Transpose& transpose, const Graph& graph, const Node& node) {
  expect_one_input(graph, node);
  const Shape& input = graph.input(node).shape;
  bool valid = transpose.order.size() == input.size();
  for (int axis = 0; valid && axis < std::ssize(input); ++axis)
    valid = std::ranges::count(transpose.order, axis) == 1;
  if (!valid)
    fail(Fault::invalid, "[{}] is no order of the axes of {}", join(transpose.order, ", "), to_text(input));
  expect_output_shape(graph.output(node), transposed_view(input, transpose).shape);
}

Bytes compute(const Transpose& transpose, const Graph& graph, const Node& node, Inputs inputs) {
  const Tensor& input = graph.input(node);
  return gather(*inputs[0], transposed_view(input.shape, transpose), input.type);
}

void check(const Slice& slice, const Graph& graph, const Node& node) {
  expect_one_input(graph, node);
  const Shape &input = graph.input(node).shape, &output = graph.output(node).shape;
  const size_t rank = input.size();
  bool valid = output.size() == rank && slice.first.size() == rank && slice.step.size() == rank;
  for (size_t axis = 0; valid && axis < rank; ++axis) {
    const Range indices{0, input[axis]};
    const int64_t first = slice.first[axis], step = slice.step[axis];
    valid = step != 0 && -input[axis] <= step && step <= input[axis] && indices.contains(first) &&
            indices.contains(first + (output[axis] - 1) * step);
  }
  if (!valid) {
    fail(Fault::invalid, "{} has no slice of {} from [{}] in steps of [{}]", to_text(input), to_text(output),
         join(slice.first, ", "), join(slice.step, ", "));
  }
}

Bytes compute(const Slice& slice, const Graph& graph, const Node& node, Inputs inputs) {
  const Tensor& input = graph.input(node);
  return gather(*inputs[0], sliced_view(input.shape, slice, graph.output(node).shape), input.type);
}

void check(const Pad& pad, const Graph& graph, const Node& node) {
  expect_one_input(graph, node);
  const Shape &input = graph.input(node).shape, &output = graph.output(node).shape;
  bool valid = output.size() == input.size() && pad.before.size() == input.size();
  for (size_t axis = 0; valid && axis < input.size(); ++axis)
    valid = 0 <= pad.before[axis] && pad.before[axis] <= output[axis] - input[axis];
  if (!valid) {
    fail(Fault::invalid, "{} does not fit in {} at [{}]", to_text(input), to_text(output),
         join(pad.before, ", "));
  }
  if (std::ssize(pad.fill) != element_bytes(graph.output(node).type))
    fail(Fault::invalid, "its fill is {} bytes, not one {}", pad.fill.size(),
         name_of(graph.output(node).type));
}

Bytes compute(const Pad& pad, const Graph& graph, const Node& node, Inputs inputs) {
  Bytes bytes(graph.output(node).size_bytes());
  for (size_t i = 0; i < bytes.size(); i += pad.fill.size()) std::ranges::copy(pad.fill, &bytes[i]);
  place(graph.input(node), *inputs[0], graph.output(node), bytes, pad.before);
  return bytes;
}

void check(const Concat& concat, const Graph& graph, const Node& node) {
  expect_inputs(node, 1, std::numeric_limits<int>::max());
  const Tensor& output = graph.output(node);
  if (!Range{0, std::ssize(output.shape)}.contains(concat.axis))
    fail(Fault::invalid, "it joins along axis {} of {}", concat.axis, to_text(output.shape));
  Shape joined = output.shape;
  joined[concat.axis] = 0;
  for (const TensorId id : node.inputs) {
    const Tensor& input = graph.tensors[id];
    expect_same_type(input, output);
    expect_rank(input, static_cast<int>(output.shape.size()), "inputs");
    Shape widened = input.shape;
    widened[concat.axis] = output.shape[concat.axis];
    if (widened != output.shape) {
      fail(Fault::invalid, "{} is no part of {} along axis {}", to_text(input.shape), to_text(output.shape),
           concat.axis);
    }
    if (input.quantization != output.quantization)
      fail(Fault::unsupported, "its input '{}' is not quantised as its output is", printable(input.name));
    joined[concat.axis] += input.shape[concat.axis];
  }
  expect_output_shape(output, joined);
}

Bytes compute(const Concat& concat, const Graph& graph, const Node& node, Inputs inputs) {
  const Tensor& output = graph.output(node);
  Bytes bytes(output.size_bytes());
  std::vector<int64_t> corner(output.shape.size());
  for (int i = 0; i < std::ssize(inputs); ++i) {
    place(graph.input(node, i), *inputs[i], output, bytes, corner);
    corner[concat.axis] += graph.input(node, i).shape[concat.axis];
  }
  return bytes;
}

}  // namespace snugc::ops
