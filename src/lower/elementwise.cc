// Operators whose every output depends on the inputs at the same place.
#include <algorithm>
#include <numeric>

#include "lower/builder.h"
#include "lower/movement.h"
#include "lower/rows.h"
#include "ops/elements.h"
#include "ops/ops.h"

namespace snugc {
namespace {

constexpr int byte_values = 256;

// Runs the interpreter's own code on every byte. The node's other inputs are constants of one element.
Constant lookup_table(const Builder& builder, int varying) {
  if (std::holds_alternative<Lookup>(builder.node.op)) return builder.input(1).constant.value();
  Graph graph;
  Node node{.op = builder.node.op};
  std::vector<Bytes> inputs;
  for (int index = 0; index < std::ssize(builder.node.inputs); ++index) {
    Tensor tensor = builder.input(index);
    tensor.shape = {index == varying ? byte_values : 1};
    inputs.push_back(index == varying ? Bytes(byte_values) : tensor.constant.value().elements<uint8_t>());
    node.inputs.push_back(graph.tensors.add(std::move(tensor)));
  }
  std::iota(inputs[varying].begin(), inputs[varying].end(), 0);
  Tensor output = builder.output();
  output.shape = {byte_values};
  node.outputs = {graph.tensors.add(std::move(output))};

  std::vector<const Bytes*> arguments(inputs.size());
  std::ranges::transform(inputs, arguments.begin(), [](const Bytes& bytes) { return &bytes; });
  return owned_constant(evaluate(graph, node, arguments)[0]);
}

void write_lookup(Builder& builder, int varying) {
  const int64_t rows = builder.flexible_rows(varying);
  const int64_t row_bytes = builder.output().size_bytes() / rows;
  Kernels kernels = builder.kernels_for(LookupLayer{row_bytes, lookup_table(builder, varying)});
  for (Kernel& kernel : kernels) kernel.in_place = true;
  builder.write(rows, {builder.read_same_rows(varying, rows)}, std::move(kernels));
}

// The inputs that a formula takes as operands, with the output's rank. If none is broadcast along some axes
// only, they are recut into the rows that suit the cascade.
Shapes shapes_of(Builder& builder) {
  const Shape& shape = builder.output().shape;
  const int64_t count = element_count(shape);
  Shapes shapes{.output = shape, .row_axes = natural_row_axes(shape)};
  std::optional<int> leader;
  bool is_flat = true;
  const int operands =
      std::holds_alternative<Lookup>(builder.node.op) ? 1 : static_cast<int>(builder.node.inputs.size());
  for (int index = 0; index < operands; ++index) {
    Shape& input = shapes.inputs.emplace_back(builder.input(index).shape);
    input.insert(input.begin(), shape.size() - input.size(), 1);
    if (input == shape && (!leader || builder.source(*leader).rows == 1)) leader = index;
    is_flat = is_flat && (input == shape || element_count(input) == 1);
  }
  if (!is_flat || !leader) return shapes;
  const int64_t rows = builder.flexible_rows(*leader);
  shapes.output = {rows, count / rows};
  shapes.row_axes = 1;
  for (Shape& input : shapes.inputs) input = input == shape ? shapes.output : Shape{1, 1};
  return shapes;
}

// Booleans that are only moved keep their bytes.
DType type_in_formula(const Node& node, const Tensor& tensor) {
  const bool computes = std::holds_alternative<Binary>(node.op) || std::holds_alternative<Unary>(node.op) ||
                        std::holds_alternative<Cast>(node.op);
  return tensor.type == DType::boolean && !computes ? DType::uint8 : tensor.type;
}

Operand read_broadcast(Builder& builder, const Shapes& shapes, const Loops& rows, int index) {
  return builder.read(index, extent_of(shapes.inputs[index], 0, shapes.row_axes),
                      [rows, index](Range counts) { return positions(rows, index, counts); });
}

void write_map(Builder& builder) {
  using Form = MapLayer::Input::Form;
  const Shapes shapes = shapes_of(builder);
  MapLayer layer{.operation = builder.operation(),
                 .output = type_in_formula(builder.node, builder.output()),
                 .rows = loops_over(shapes, 0, shapes.row_axes),
                 .runs = loops_over(shapes, shapes.row_axes, static_cast<int>(shapes.output.size()))};
  const Loop run = take_innermost(layer.runs, static_cast<int>(shapes.inputs.size()));
  layer.length = run.extent;
  std::vector<Operand> operands;
  bool in_place = true;
  for (int index = 0; index < std::ssize(shapes.inputs); ++index) {
    const Shape& shape = shapes.inputs[index];
    operands.push_back(read_broadcast(builder, shapes, layer.rows, index));
    MapLayer::Input& input =
        layer.inputs.emplace_back(MapLayer::Input{type_in_formula(builder.node, builder.input(index))});
    if (shape == shapes.output) continue;
    input.form = element_count(shape) == 1 ? Form::single
                 : run.strides[index] == 0 ? Form::scalar
                                           : Form::vector;
    // Fewer elements of a wider type may take as many bytes, and are read more than once.
    in_place = in_place && builder.input(index).size_bytes() != builder.output().size_bytes();
  }
  builder.write(iterations(layer.rows), std::move(operands),
                in_place_only_if(in_place, builder.kernels_for(layer)));
}

bool has_tuned_kind(const Binary& op) {
  return op.kind == Binary::Kind::add || op.kind == Binary::Kind::sub || op.kind == Binary::Kind::mul;
}

// With input `first` as the layer's first.
BinaryLayer binary_layer(const Builder& builder, const Binary& op, int64_t rows, int first) {
  BinaryScaling scaling = binary_scaling(builder.graph, builder.node);
  if (first == 1) std::swap(scaling.first, scaling.second);
  return {{.row_bytes = element_count(builder.output().shape) / rows,
           .subtracts = op.kind == Binary::Kind::sub,
           .first_zero_point = builder.input(first).quantization.zero_point,
           .second_zero_point = builder.input(1 - first).quantization.zero_point,
           .output_zero_point = builder.output().quantization.zero_point,
           .scaling = scaling,
           .clamp = activation_clamp(op.activation, builder.output())},
          op.kind == Binary::Kind::mul};
}

void write_broadcast(Builder& builder, const Binary& op, const Shapes& shapes) {
  BroadcastLayer layer{builder.operation(), loops_over(shapes, 0, shapes.row_axes),
                       loops_over(shapes, shapes.row_axes, static_cast<int>(shapes.output.size()))};
  layer.run = take_innermost(layer.runs, 2);
  if (has_tuned_kind(op)) layer.pairs = binary_layer(builder, op, iterations(layer.rows), 0);
  builder.write(
      iterations(layer.rows),
      {read_broadcast(builder, shapes, layer.rows, 0), read_broadcast(builder, shapes, layer.rows, 1)},
      builder.kernels_for(layer));
}

void write_same_shape(Builder& builder, const Binary& op) {
  const int64_t rows = builder.flexible_rows(builder.source(0).rows > 1 ? 0 : 1);
  const Shape shape = {rows, element_count(builder.output().shape) / rows};
  Kernels kernels = has_tuned_kind(op) ? builder.kernels_for(binary_layer(builder, op, rows, 0)) : Kernels{};
  if (kernels.empty()) return write_broadcast(builder, op, {shape, {shape, shape}, 1});
  builder.write(rows, {builder.read_same_rows(0, rows), builder.read_same_rows(1, rows)}, std::move(kernels));
}

// For an input that is broadcast only along neighbouring axes, with a vector after them. Returns whether it
// did.
bool write_with_vector(Builder& builder, const Binary& op, const Shapes& broadcast) {
  constexpr int64_t least_vector_bytes = 2;
  const Shape& shape = broadcast.output;
  const int rank = static_cast<int>(shape.size());
  const int whole = broadcast.inputs[0] == shape ? 0 : 1;
  if (!has_tuned_kind(op) || broadcast.inputs[whole] != shape || (whole == 1 && op.kind == Binary::Kind::sub))
    return false;
  const Shape& vectors = broadcast.inputs[1 - whole];
  int first_axis = broadcast.row_axes;
  int end_axis = broadcast.row_axes;
  while (first_axis > 0 && vectors[first_axis - 1] == 1) --first_axis;
  while (end_axis < rank && vectors[end_axis] == 1) ++end_axis;

  const int64_t rows = extent_of(shape, 0, broadcast.row_axes);
  BinaryLayer layer = binary_layer(builder, op, rows, whole);
  layer.vector_bytes = extent_of(shape, end_axis, rank);
  layer.vector_rows = extent_of(shape, first_axis, broadcast.row_axes);
  const int64_t count = rows / layer.vector_rows;
  if (layer.vector_bytes < least_vector_bytes || count * layer.vector_bytes != element_count(vectors))
    return false;
  Kernels kernels = builder.kernels_for(layer);
  if (kernels.empty()) return false;
  const Reach reach = [period = layer.vector_rows](Range own) {
    return Range{own.first / period, ceil_div(own.end, period)};
  };
  builder.write(rows, {builder.read_same_rows(whole, rows), builder.read(1 - whole, count, reach)},
                std::move(kernels));
  return true;
}

// Returns whether it did.
bool write_slopes(Builder& builder, const Binary& op) {
  const Tensor &slopes = builder.input(1), &output = builder.output();
  if (op.kind != Binary::Kind::prelu || !slopes.constant || builder.input().shape != output.shape ||
      slopes.shape.empty() || slopes.size_bytes() != slopes.shape.back())
    return false;
  const int64_t rows = builder.flexible_rows(0, slopes.size_bytes());
  Kernels kernels = builder.kernels_for(SlopesLayer{builder.operation(), output.size_bytes() / rows});
  if (kernels.empty()) return false;
  for (Kernel& kernel : kernels) kernel.in_place = true;
  builder.write(rows, {builder.read_same_rows(0, rows)}, std::move(kernels));
  return true;
}

}  // namespace

void lower_op(Builder& builder, const Binary& op) {
  if (element_bytes(builder.input().type) > 1) return write_map(builder);
  const Shape& shape = builder.output().shape;
  Shapes broadcast{shape, {builder.input(0).shape, builder.input(1).shape}, natural_row_axes(shape)};
  for (const int index : {0, 1}) {
    Shape& input = broadcast.inputs[index];
    if (builder.input(index).constant && element_count(input) == 1) return write_lookup(builder, 1 - index);
    input.insert(input.begin(), shape.size() - input.size(), 1);
  }
  const auto is_int8 = [](const Tensor& tensor) {
    return tensor.type == DType::int8 && domain_of(tensor) == Domain::quantized;
  };
  if ((op.kind > Binary::Kind::prelu && op.kind != Binary::Kind::squared_difference) ||
      !is_int8(builder.input(0)) || !is_int8(builder.input(1)) || !is_int8(builder.output()))
    return write_map(builder);
  if (write_slopes(builder, op)) return;
  if (broadcast.inputs[0] == broadcast.inputs[1]) return write_same_shape(builder, op);
  if (!write_with_vector(builder, op, broadcast)) write_broadcast(builder, op, broadcast);
}

void lower_op(Builder& builder, const Unary& /*op*/) {
  const DType type = builder.input().type;
  if (element_bytes(type) > 1 || type == DType::boolean) return write_map(builder);
  write_lookup(builder, 0);
}

void lower_op(Builder& builder, const Lookup& /*op*/) {
  if (element_bytes(builder.output().type) > 1) return write_map(builder);
  write_lookup(builder, 0);
}

void lower_op(Builder& builder, const Convert& op) {
  if (builder.reads_planes()) return write_quantized_planes(builder, op);
  for (const Tensor* tensor : {&builder.input(), &builder.output()}) {
    if (tensor->type != DType::float32 &&
        (element_bytes(tensor->type) > 1 || tensor->quantization.scales.size() > 1 ||
         !tensor->quantization.zero_points.empty()))
      return write_map(builder);
  }
  const bool quantizes = builder.input().type == DType::float32;
  if (quantizes && op.ties_to_even) return write_map(builder);
  if (!quantizes && builder.output().type != DType::float32) return write_lookup(builder, 0);

  const Tensor& quantized = quantizes ? builder.output() : builder.input();
  const ByteScale scale{quantized.quantization.scale(), quantized.quantization.zero_point,
                        quantized.type == DType::uint8};
  const int64_t rows = builder.flexible_rows();
  const int64_t row_elements = element_count(quantized.shape) / rows;
  builder.write(rows, {builder.read_same_rows(0, rows)},
                quantizes ? builder.kernels_for(QuantizeLayer{scale, row_elements})
                          : builder.kernels_for(DequantizeLayer{scale, row_elements}));
}

void lower_op(Builder& builder, const Select& /*op*/) { write_map(builder); }

void lower_op(Builder& builder, const Broadcast& /*op*/) { write_map(builder); }

void lower_op(Builder& builder, const Cast& /*op*/) {
  const DType from = builder.input().type, to = builder.output().type;
  const bool keeps_bytes = from == to || (element_bytes(from) == element_bytes(to) &&
                                          from != DType::float32 && to != DType::float32);
  if (keeps_bytes && from != DType::boolean && to != DType::boolean) return builder.alias();
  write_map(builder);
}

}  // namespace snugc
