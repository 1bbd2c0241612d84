// Operators that move elements without changing them.
#include "lower/movement.h"

#include <algorithm>

#include "lower/builder.h"
#include "lower/rows.h"

namespace snugc {
namespace {

// Where each output element is in the input, in bytes.
struct Gather {
  int64_t start = 0;
  std::vector<int64_t> strides;  // for each output axis
  int row_axes = 0;              // of the output
  int64_t input_rows = 1;        // no output row may read from two of these
};

void write_gather(Builder& builder, const Gather& gather) {
  const Shape& shape = builder.output().shape;
  int64_t unit_bytes = element_bytes(builder.output().type);
  const std::vector<int64_t> output_strides = strides_of(shape, unit_bytes);
  Loops rows;
  Loops runs;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    (axis < gather.row_axes ? rows : runs)
        .push_back({shape[axis], {gather.strides[axis], output_strides[axis]}});
  }
  rows = merged(rows);
  runs = merged(runs);
  if (!runs.empty() && runs.back().strides[0] == unit_bytes) unit_bytes *= take_innermost(runs, 2).extent;
  // Finding a run takes divisions, so the longest loop goes inside.
  std::ranges::stable_sort(runs, {}, &Loop::extent);
  const Loop run = take_innermost(runs, 2);

  Operand operand = builder.read(0, gather.input_rows, {});
  operand.reach = [rows, start = gather.start, row_bytes = operand.row_bytes](Range counts) {
    const Range bytes = positions(rows, 0, counts, start);
    return Range{bytes.first / row_bytes, ceil_div(bytes.end, row_bytes)};
  };
  const int64_t row_bytes = builder.output().size_bytes() / iterations(rows);
  builder.write(iterations(rows), {operand},
                builder.kernels_for(StridedLayer{gather.start, rows, runs, run, unit_bytes, row_bytes}));
}

// Output axis i walks input axis order[i].
void write_reordered(Builder& builder, const std::vector<int>& order, int64_t start,
                     std::vector<int64_t> strides) {
  const Shape& input = builder.input().shape;
  const Shape& output = builder.output().shape;
  const int row_axes = natural_row_axes(output);
  int input_row_axes = natural_row_axes(input);
  for (int axis = row_axes; axis < std::ssize(output); ++axis) {
    if (output[axis] > 1) input_row_axes = std::min(input_row_axes, order[axis]);
  }
  write_gather(builder, {start, std::move(strides), row_axes, extent_of(input, 0, input_row_axes)});
}

// A row of a planar input is a piece of each plane: far apart in place, back to back when streamed.
void write_interleaved(Builder& builder) {
  const Shape& shape = builder.input().shape;
  const int64_t element = element_bytes(builder.input().type);
  const int64_t piece = extent_of(shape, 3, static_cast<int>(shape.size())) * element;
  const bool in_place = builder.source().planes > 1;
  std::vector<int64_t> strides{0, in_place ? piece : piece * shape[1], in_place ? piece * shape[2] : piece};
  if (shape.size() == 4) strides.insert(strides.begin() + 2, element);
  write_gather(builder, {0, std::move(strides), 2, shape[2]});
}

// Whether it turns the rows of one image, or signal, into planes that only the caller reads.
bool makes_output_planes(const Builder& builder, const Transpose& op) {
  const Graph& graph = builder.graph;
  if ((op.order != std::vector{0, 3, 1, 2} && op.order != std::vector{0, 2, 1}) ||
      builder.input().shape[0] != 1 || builder.has_npu())
    return false;
  TensorId tensor = builder.node.outputs[0];
  for (const Node& node : graph.nodes) {
    if (std::ranges::count(node.inputs, tensor) == 0) continue;
    if (!std::holds_alternative<Reshape>(node.op)) return false;
    tensor = node.outputs[0];
  }
  return std::ranges::count(graph.outputs, tensor) > 0;
}

// An output is whole in any case. So each row is spread over its planes as it comes, and the input is never
// whole.
void write_spread(Builder& builder) {
  const Shape& shape = builder.input().shape;
  const int64_t rows = shape[1], planes = shape.back(), width = element_count(shape) / (rows * planes);
  const int64_t element = element_bytes(builder.input().type), piece = width * element;
  Loop across = {planes, {element, rows * piece}}, along = {width, {planes * element, element}};
  if (planes > width) std::swap(across, along);
  const StridedLayer layer = {0, {{rows, {planes * piece, piece}}}, {across}, along, element, piece, true};
  builder.write(
      1, {.inputs = {builder.read_same_rows(0, rows)}, .fold = rows, .kernels = builder.kernels_for(layer)});
}

// Then one kernel does both, and the floats are never copied.
bool is_only_quantized(const Builder& builder) {
  const Graph& graph = builder.graph;
  const std::vector<NodeId> readers = find_readers(graph)[builder.node.outputs[0]];
  if (builder.output().type != DType::float32 || readers.size() != 1 ||
      is_result(graph, builder.node.outputs[0]))
    return false;
  const Node& reader = graph.nodes[readers[0]];
  return std::holds_alternative<Convert>(reader.op) && element_bytes(graph.output(reader).type) == 1 &&
         graph.output(reader).quantization.scales.size() == 1;
}

void write_concat_rows(Builder& builder, int axis, int row_axes) {
  const Shape& shape = builder.output().shape;
  const int64_t rows = extent_of(shape, 0, row_axes);
  const int64_t period = extent_of(shape, axis, row_axes);
  std::vector<Operand> operands;
  std::vector<int32_t> shares;
  int64_t start = 0;
  for (int index = 0; index < std::ssize(builder.node.inputs); ++index) {
    const int64_t share = extent_of(builder.input(index).shape, axis, row_axes);
    const auto rows_before = [=](int64_t row) {
      return row / period * share + std::clamp<int64_t>(row % period - start, 0, share);
    };
    operands.push_back(builder.read(index, rows / period * share, [=](Range own) {
      return Range{rows_before(own.first), rows_before(own.end)};
    }));
    shares.push_back(static_cast<int32_t>(share));
    start += share;
  }
  const int64_t row_bytes = builder.output().size_bytes() / rows;
  builder.write(rows, std::move(operands), builder.kernels_for(ConcatRowsLayer{period, shares, row_bytes}));
}

}  // namespace

bool interleaves_planes(const Graph& graph, const Node& node) {
  const auto* transpose = std::get_if<Transpose>(&node.op);
  const Shape& shape = graph.input(node).shape;
  return transpose &&
         (transpose->order == std::vector{0, 2, 3, 1} || transpose->order == std::vector{0, 2, 1}) &&
         shape[0] == 1 && shape[2] > 1;
}

void write_quantized_planes(Builder& builder, const Convert& op) {
  const Tensor& output = builder.output();
  const int64_t rows = output.shape[1], planes = output.shape.back();
  const int64_t width = element_count(output.shape) / (rows * planes);
  const int64_t piece_bytes = width * element_bytes(DType::float32);
  const QuantizePlanesLayer layer{
      {output.quantization.scale(), output.quantization.zero_point, output.type == DType::uint8},
      planes,
      width,
      builder.source().planes > 1 ? piece_bytes * rows : piece_bytes,
      op.ties_to_even};
  builder.write(rows, {builder.read_same_rows(0, rows)}, builder.kernels_for(layer));
}

void lower_op(Builder& builder, const Reshape& /*op*/) { builder.alias(); }

void lower_op(Builder& builder, const Transpose& op) {
  if (builder.reads_planes())
    return is_only_quantized(builder) ? builder.alias_planes() : write_interleaved(builder);
  const std::vector<int64_t> input_strides =
      strides_of(builder.input().shape, element_bytes(builder.input().type));
  std::vector<int64_t> strides(op.order.size());
  std::ranges::transform(op.order, strides.begin(), [&](int axis) { return input_strides[axis]; });
  const int64_t rows = builder.source().rows;
  if (makes_output_planes(builder, op) && rows > 1 && rows == builder.input().shape[1])
    return write_spread(builder);
  write_reordered(builder, op.order, 0, std::move(strides));
}

void lower_op(Builder& builder, const Slice& op) {
  std::vector<int64_t> strides = strides_of(builder.input().shape, element_bytes(builder.input().type));
  std::vector<int> order;
  int64_t start = 0;
  for (int axis = 0; axis < std::ssize(strides); ++axis) {
    order.push_back(axis);
    start += op.first[axis] * strides[axis];
    strides[axis] *= builder.output().shape[axis] > 1 ? op.step[axis] : 1;
  }
  write_reordered(builder, order, start, std::move(strides));
}

void lower_op(Builder& builder, const Pad& op) {
  if (op.mode != Pad::Mode::constant) return lower_border(builder, op);
  const Shape& input = builder.input().shape;
  const Shape& output = builder.output().shape;
  const int row_axes = natural_row_axes(output);
  const int64_t element = element_bytes(builder.input().type);
  const std::vector<int64_t> strides = strides_of(output, element);

  Loops runs;
  int64_t start = 0;
  for (int axis = row_axes; axis < std::ssize(output); ++axis) {
    runs.push_back({input[axis], {strides[axis]}});
    start += op.before[axis] * strides[axis];
  }
  runs = merged(runs);
  const bool adjacent = !runs.empty() && runs.back().strides[0] == element;
  const int64_t run_bytes = element * (adjacent ? take_innermost(runs, 1).extent : 1);

  const int64_t rows = extent_of(output, 0, row_axes);
  PadLayer layer{{}, start, runs, run_bytes, builder.output().size_bytes() / rows, op.fill};
  for (int axis = row_axes - 1; axis >= 0; --axis)
    layer.row_axes.push_back({input[axis], output[axis], op.before[axis]});

  const auto input_rows_before = [=, before = op.before](int64_t row) {
    int64_t count = 0;
    for (int axis = 0; axis < row_axes; ++axis) {
      const int64_t step = extent_of(output, axis + 1, row_axes);
      const int64_t index = row / step - before[axis];
      count += std::clamp<int64_t>(index, 0, input[axis]) * extent_of(input, axis + 1, row_axes);
      if (index < 0 || index >= input[axis]) return count;
      row %= step;
    }
    return count + row;
  };
  const Reach reach = [=](Range own) {
    return Range{input_rows_before(own.first), input_rows_before(own.end)};
  };
  builder.write(rows, {builder.read(0, extent_of(input, 0, row_axes), reach)}, builder.kernels_for(layer));
}

void lower_op(Builder& builder, const Concat& op) {
  const Shape& shape = builder.output().shape;
  const int row_axes = natural_row_axes(shape);
  if (op.axis < row_axes) return write_concat_rows(builder, op.axis, row_axes);

  const int64_t rows = extent_of(shape, 0, row_axes);
  ConcatRunsLayer layer{.runs = extent_of(shape, row_axes, op.axis),
                        .row_bytes = builder.output().size_bytes() / rows};
  std::vector<Operand> operands;
  for (int index = 0; index < std::ssize(builder.node.inputs); ++index) {
    operands.push_back(builder.read_same_rows(index, rows));
    layer.pieces_bytes.push_back(operands.back().row_bytes / layer.runs);
  }
  builder.write(rows, std::move(operands), builder.kernels_for(layer));
}

}  // namespace snugc
