// Operators that move elements of any type, and never look at them.
#include <cstring>
#include <limits>

#include "base/text.h"
#include "ops/elements.h"
#include "ops/families.h"
#include "ops/scaling.h"
#include "ops/strided.h"

namespace snugc {

int64_t border_source(Pad::Mode mode, int64_t index, int64_t extent) {
  if (mode == Pad::Mode::edge || extent == 1) return std::clamp<int64_t>(index, 0, extent - 1);
  const int64_t period = mode == Pad::Mode::wrap ? extent : 2 * extent - (mode == Pad::Mode::reflect ? 2 : 0);
  const int64_t phase = index - floor_div(index, period) * period;
  return phase < extent ? phase : period - phase - (mode == Pad::Mode::symmetric ? 1 : 0);
}

bool counts_from_end(const Operator& op) {
  if (const auto* gather = std::get_if<Gather>(&op)) return gather->counts_from_end;
  return !std::holds_alternative<GatherNd>(op) || std::get<GatherNd>(op).counts_from_end;
}

int64_t resolve_index(const Node& node, int64_t index, int64_t extent) {
  if (index >= extent || index < (counts_from_end(node.op) ? -extent : 0))
    fail(Fault::invalid, "'{}' is given the index {} for an axis of {}", printable(node.name), index, extent);
  return index < 0 ? index + extent : index;
}

namespace ops {
namespace {

void expect_one_input(const Graph& graph, const Node& node) {
  expect_inputs(node, 1, 1);
  expect_same_type(graph.input(node), graph.output(node));
}

// Element i of `output` is element locate(i) of `source`.
template <typename Locate>
Bytes pick(const Bytes& source, const Tensor& output, Locate locate) {
  const int64_t size = element_bytes(output.type), count = element_count(output.shape);
  Bytes bytes(count * size);
  for (int64_t i = 0; i < count; ++i) std::memcpy(&bytes[i * size], &source[locate(i) * size], size);
  return bytes;
}

Bytes gather(const Bytes& source, const StridedView& view, const Tensor& output) {
  return pick(source, output, [&](int64_t index) { return view.locate(index); });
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

void expect_indices(const Tensor& indices) {
  if (indices.type != DType::int32 && indices.type != DType::int64)
    fail(Fault::unsupported, "its indices are {}, not int32 or int64", name_of(indices.type));
}

// The first input and the output have one type, and the indices are input `indices`.
void expect_indexing(const Graph& graph, const Node& node, int input_count, int indices) {
  expect_inputs(node, input_count, input_count);
  expect_same_type(graph.input(node), graph.output(node));
  expect_indices(graph.input(node, indices));
}

// The parts of the first input that the second one names, as in GatherNd.
class NamedParts {
 public:
  NamedParts(const Graph& graph, const Node& node)
      : node_(node), values_(whole_view(graph.input(node).shape)), indices_(graph.input(node, 1)) {
    if (indices_.shape.empty() || indices_.shape.back() > std::ssize(values_.shape))
      fail(Fault::invalid, "indices of {} do not suit {}", to_text(indices_.shape), to_text(values_.shape));
  }

  // Of all the parts together.
  Shape shape() const {
    Shape all(indices_.shape.begin(), indices_.shape.end() - 1);
    all.insert(all.end(), values_.shape.begin() + indices_.shape.back(), values_.shape.end());
    return all;
  }

  // Where the element of the parts with this row-major index lies among the values.
  int64_t locate(const Bytes& indices, int64_t element) const {
    const int64_t depth = indices_.shape.back(), part_elements = values_.strides[depth - 1];
    int64_t place = element % part_elements;
    for (int64_t axis = 0; axis < depth; ++axis) {
      const int64_t index = integer_at(indices, indices_.type, element / part_elements * depth + axis);
      place += resolve_index(node_, index, values_.shape[axis]) * values_.strides[axis];
    }
    return place;
  }

 private:
  const Node& node_;
  StridedView values_;
  const Tensor& indices_;
};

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
  return gather(*inputs[0], transposed_view(graph.input(node).shape, transpose), graph.output(node));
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
  const Tensor& output = graph.output(node);
  return gather(*inputs[0], sliced_view(graph.input(node).shape, slice, output.shape), output);
}

void check(const Broadcast&, const Graph& graph, const Node& node) {
  expect_one_input(graph, node);
  const Shape &input = graph.input(node).shape, &output = graph.output(node).shape;
  if (broadcast_shape(input, output) != output)
    fail(Fault::invalid, "{} does not broadcast to {}", to_text(input), to_text(output));
}

Bytes compute(const Broadcast&, const Graph& graph, const Node& node, Inputs inputs) {
  const Tensor& output = graph.output(node);
  return gather(*inputs[0], broadcast_view(graph.input(node).shape, output.shape), output);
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
  if (pad.mode == Pad::Mode::constant && std::ssize(pad.fill) != element_bytes(graph.output(node).type))
    fail(Fault::invalid, "its fill is {} bytes, not one {}", pad.fill.size(),
         name_of(graph.output(node).type));
}

Bytes compute(const Pad& pad, const Graph& graph, const Node& node, Inputs inputs) {
  if (pad.mode != Pad::Mode::constant) {
    const StridedView input = whole_view(graph.input(node).shape);
    const Shape& shape = graph.output(node).shape;
    return pick(*inputs[0], graph.output(node), [&](int64_t index) {
      int64_t place = 0;
      for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis])
        place += input.strides[axis] *
                 border_source(pad.mode, index % shape[axis] - pad.before[axis], input.shape[axis]);
      return place;
    });
  }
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

void check(const Select&, const Graph& graph, const Node& node) {
  expect_inputs(node, 3, 3);
  if (const DType type = graph.input(node).type; type != DType::boolean)
    fail(Fault::invalid, "its condition is {}, not bool", name_of(type));
  for (const int index : {1, 2}) expect_same_type(graph.input(node, index), graph.output(node));
  expect_broadcast(graph, node);
}

Bytes compute(const Select&, const Graph& graph, const Node& node, Inputs inputs) {
  const Tensor& output = graph.output(node);
  const auto broadcast = [&](int index) {
    return broadcast_view(graph.input(node, index).shape, output.shape);
  };
  const StridedView condition = broadcast(0);
  const Bytes chosen = gather(*inputs[1], broadcast(1), output);
  Bytes bytes = gather(*inputs[2], broadcast(2), output);
  const int64_t size = element_bytes(output.type);
  for (int64_t at = 0; at < std::ssize(bytes); at += size) {
    if ((*inputs[0])[condition.locate(at / size)] != 0) std::memcpy(&bytes[at], &chosen[at], size);
  }
  return bytes;
}

void check(const Gather& gather, const Graph& graph, const Node& node) {
  expect_indexing(graph, node, 2, 1);
  const Shape &values = graph.input(node).shape, &indices = graph.input(node, 1).shape;
  expect_axis(gather.axis, values);
  const int shared = gather.batch_axes;
  if (shared < 0 || shared > gather.axis || shared > std::ssize(indices) ||
      !std::equal(values.begin(), values.begin() + shared, indices.begin())) {
    fail(Fault::invalid, "{} and {} do not share {} axes before axis {}", to_text(values), to_text(indices),
         shared, gather.axis);
  }
  Shape shape(values.begin(), values.begin() + gather.axis);
  shape.insert(shape.end(), indices.begin() + shared, indices.end());
  shape.insert(shape.end(), values.begin() + gather.axis + 1, values.end());
  expect_output_shape(graph.output(node), shape);
}

Bytes compute(const Gather& gather, const Graph& graph, const Node& node, Inputs inputs) {
  const Tensor &values = graph.input(node), &indices = graph.input(node, 1);
  const AroundAxis source = around_axis(values.shape, gather.axis);
  const int64_t batches = around_axis(values.shape, gather.batch_axes).outer;
  const int64_t count = element_count(indices.shape) / batches;
  return pick(*inputs[0], graph.output(node), [&](int64_t element) {
    const int64_t part = element / source.inner, outer = part / count;
    const int64_t batch = outer / (source.outer / batches);
    const int64_t index = integer_at(*inputs[1], indices.type, batch * count + part % count);
    return (outer * source.depth + resolve_index(node, index, source.depth)) * source.inner +
           element % source.inner;
  });
}

void check(const GatherNd&, const Graph& graph, const Node& node) {
  expect_indexing(graph, node, 2, 1);
  expect_output_shape(graph.output(node), NamedParts(graph, node).shape());
}

Bytes compute(const GatherNd&, const Graph& graph, const Node& node, Inputs inputs) {
  const NamedParts parts(graph, node);
  return pick(*inputs[0], graph.output(node),
              [&](int64_t element) { return parts.locate(*inputs[1], element); });
}

void check(const ScatterNd&, const Graph& graph, const Node& node) {
  expect_indexing(graph, node, 3, 1);
  const Tensor& updates = graph.input(node, 2);
  expect_same_type(updates, graph.output(node));
  expect_output_shape(graph.output(node), graph.input(node).shape);
  if (const Shape shape = NamedParts(graph, node).shape(); updates.shape != shape)
    fail(Fault::invalid, "its updates are {} but should be {}", to_text(updates.shape), to_text(shape));
}

// Where two indices name one part, the later one wins.
Bytes compute(const ScatterNd&, const Graph& graph, const Node& node, Inputs inputs) {
  const NamedParts parts(graph, node);
  const int64_t size = element_bytes(graph.output(node).type);
  Bytes bytes = *inputs[0];
  for (int64_t at = 0; at < std::ssize(*inputs[2]); at += size)
    std::memcpy(&bytes[parts.locate(*inputs[1], at / size) * size], &(*inputs[2])[at], size);
  return bytes;
}

void check(const UpdateSlice&, const Graph& graph, const Node& node) {
  expect_indexing(graph, node, 3, 2);
  const Tensor &values = graph.input(node), &block = graph.input(node, 1), &corner = graph.input(node, 2);
  expect_same_type(block, graph.output(node));
  expect_output_shape(graph.output(node), values.shape);
  if (!std::ranges::equal(block.shape, values.shape, std::less_equal()))
    fail(Fault::invalid, "{} does not fit in {}", to_text(block.shape), to_text(values.shape));
  if (element_count(corner.shape) != std::ssize(values.shape))
    fail(Fault::invalid, "it has {} indices for {}", element_count(corner.shape), to_text(values.shape));
}

Bytes compute(const UpdateSlice&, const Graph& graph, const Node& node, Inputs inputs) {
  const Tensor &values = graph.input(node), &block = graph.input(node, 1);
  std::vector<int64_t> corner(values.shape.size());
  for (int axis = 0; axis < std::ssize(corner); ++axis) {
    corner[axis] = std::clamp<int64_t>(integer_at(*inputs[2], graph.input(node, 2).type, axis), 0,
                                       values.shape[axis] - block.shape[axis]);
  }
  Bytes bytes = *inputs[0];
  place(block, *inputs[1], values, bytes, corner);
  return bytes;
}

}  // namespace ops
}  // namespace snugc
