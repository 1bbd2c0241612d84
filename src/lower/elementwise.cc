// Operators whose every output depends on the inputs at the same place.
#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/text.h"
#include "kernels/portable/portable.h"
#include "kernels/runtime.h"
#include "lower/builder.h"
#include "lower/movement.h"
#include "lower/rows.h"
#include "lower/typed.h"
#include "lower/walk.h"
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
  const Constant table = lookup_table(builder, varying);
  std::vector<Kernel> kernels =
      builder.select(&KernelSet::lookup, {row_bytes, table},
                     portable_kernel("lookup", {{"row_bytes", row_bytes}}, 5 * row_bytes, table));
  for (Kernel& kernel : kernels) kernel.in_place = true;
  builder.write(rows, {builder.read_same_rows(varying, rows)}, std::move(kernels));
}

std::string multiplier_initializer(Multiplier multiplier) {
  return braced({{"fraction", multiplier.fraction}, {"exponent", multiplier.exponent}});
}

struct Combiner {
  const char* name;
  int64_t cycles;
};

Combiner combiner_of(Binary::Kind kind) {
  switch (kind) {
    case Binary::Kind::add: return {"add", 75};
    case Binary::Kind::sub: return {"sub", 75};
    case Binary::Kind::mul: return {"mul", 52};
    case Binary::Kind::minimum: return {"minimum", 14};
    case Binary::Kind::maximum: return {"maximum", 14};
    case Binary::Kind::prelu: return {"prelu", 42};
    default: break;
  }
  fail_invariant("a binary operator is known");
}

void write_broadcast(Builder& builder, const Binary& op, const Shapes& broadcast) {
  const BinaryScaling scaling = binary_scaling(builder.graph, builder.node);
  const Loops rows = loops_over(broadcast, 0, broadcast.row_axes);
  Loops runs = loops_over(broadcast, broadcast.row_axes, static_cast<int>(broadcast.output.size()));
  const Loop run = take_innermost(runs, 2);
  const Combiner combiner = combiner_of(op.kind);

  Fields fields = {{"combine", fmt::format("snug_{}", combiner.name)},
                   {"runs", iterations(runs)},
                   {"run_length", run.extent}};
  std::vector<Operand> operands;
  for (const int index : {0, 1}) {
    fields.emplace_back(
        index == 0 ? "a" : "b",
        braced({{"rows", walk_initializer(rows, index)},
                {"runs", walk_initializer(runs, index)},
                {"step", run.strides[index]},
                {"zero_point", builder.input(index).quantization.zero_point},
                {"multiplier", multiplier_initializer(index == 0 ? scaling.first : scaling.second)}}));
    operands.push_back(builder.read(index, extent_of(broadcast.inputs[index], 0, broadcast.row_axes),
                                    [rows, index](Range counts) { return positions(rows, index, counts); }));
  }
  fields.emplace_back("multiplier", multiplier_initializer(scaling.output));
  fields.emplace_back("limits", limits_initializer(builder.output().quantization.zero_point,
                                                   activation_clamp(op.activation, builder.output())));

  Kernel kernel =
      portable_kernel("binary", fields, 60 + iterations(runs) * (50 + run.extent * combiner.cycles));
  kernel.name = fmt::format("portable {}", combiner.name);
  kernel.source = runtime_source(fmt::format("portable/{}", combiner.name));
  kernel.in_place = true;
  builder.write(iterations(rows), std::move(operands), {kernel});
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

void write_same_shape(Builder& builder, const Binary& op) {
  const int64_t rows = builder.flexible_rows(builder.source(0).rows > 1 ? 0 : 1);
  const Shape shape = {rows, element_count(builder.output().shape) / rows};
  if (has_tuned_kind(op) && !builder.tuned().updatable) {
    const BinaryLayer layer = binary_layer(builder, op, rows, 0);
    std::vector<Kernel> kernels = builder.select(&KernelSet::binary, layer);
    if (kernels.empty() && !layer.multiplies) kernels = builder.select<AddLayer>(&KernelSet::add, layer);
    for (Kernel& kernel : kernels) kernel.in_place = true;
    if (!kernels.empty()) {
      builder.write(rows, {builder.read_same_rows(0, rows), builder.read_same_rows(1, rows)},
                    std::move(kernels));
      return;
    }
  }
  write_broadcast(builder, op, {shape, {shape, shape}, 1});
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
  std::vector<Kernel> kernels = builder.select(&KernelSet::binary, layer);
  if (kernels.empty()) return false;
  const Reach reach = [period = layer.vector_rows](Range own) {
    return Range{own.first / period, ceil_div(own.end, period)};
  };
  builder.write(rows, {builder.read_same_rows(whole, rows), builder.read(1 - whole, count, reach)},
                std::move(kernels));
  return true;
}

// Hexadecimal, so that no C compiler can round it differently.
std::string float_literal(float value) { return fmt::format("{:a}f", value); }

}  // namespace

void lower_op(Builder& builder, const Binary& op) {
  if (element_bytes(builder.input().type) > 1) return lower_formula(builder);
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
  if (op.kind > Binary::Kind::prelu || !is_int8(builder.input(0)) || !is_int8(builder.input(1)) ||
      !is_int8(builder.output()))
    return lower_formula(builder);
  if (broadcast.inputs[0] == broadcast.inputs[1]) return write_same_shape(builder, op);
  if (!write_with_vector(builder, op, broadcast)) write_broadcast(builder, op, broadcast);
}

void lower_op(Builder& builder, const Unary& /*op*/) {
  const DType type = builder.input().type;
  if (element_bytes(type) > 1 || type == DType::boolean) return lower_formula(builder);
  write_lookup(builder, 0);
}

void lower_op(Builder& builder, const Lookup& /*op*/) {
  if (element_bytes(builder.output().type) > 1) return lower_formula(builder);
  write_lookup(builder, 0);
}

void lower_op(Builder& builder, const Convert& op) {
  if (builder.reads_planes()) return write_quantized_planes(builder, op);
  for (const Tensor* tensor : {&builder.input(), &builder.output()}) {
    if (tensor->type != DType::float32 &&
        (element_bytes(tensor->type) > 1 || tensor->quantization.scales.size() > 1 ||
         !tensor->quantization.zero_points.empty()))
      return lower_formula(builder);
  }
  const bool quantizes = builder.input().type == DType::float32;
  if (quantizes && op.ties_to_even) return lower_formula(builder);
  if (!quantizes && builder.output().type != DType::float32) return write_lookup(builder, 0);

  const Tensor& quantized = quantizes ? builder.output() : builder.input();
  const bool is_unsigned = quantized.type == DType::uint8;
  const int64_t rows = builder.flexible_rows();
  const int64_t row_elements = element_count(quantized.shape) / rows;
  Fields fields = {{"row_elements", row_elements},
                   {"scale", float_literal(quantized.quantization.scale())},
                   {"zero_point", quantized.quantization.zero_point}};
  if (quantizes) {
    fields.insert(fields.end(), {{"min", is_unsigned ? 0 : -128}, {"max", is_unsigned ? 255 : 127}});
  } else {
    fields.emplace_back("is_unsigned", is_unsigned);
  }
  const Kernel general =
      portable_kernel(quantizes ? "quantize" : "dequantize", fields, (quantizes ? 35 : 10) * row_elements);
  const QuantizeLayer layer = {row_elements, quantized.quantization.scale(),
                               quantized.quantization.zero_point};
  builder.write(rows, {builder.read_same_rows(0, rows)},
                quantizes && !is_unsigned ? builder.select(&KernelSet::quantize, layer, general)
                                          : std::vector{general});
}

}  // namespace snugc
