// Operators whose kernels are written out from a formula.
#include "lower/typed.h"

#include <algorithm>

#include "kernels/typed/loops.h"
#include "lower/rows.h"

namespace snugc {
namespace {

using Form = MapLayer::Input::Form;

// The loops as one array sees them, which are often fewer.
std::string own_walk(const Loops& loops, int array) {
  Loops own;
  for (const Loop& loop : loops) {
    if (!own.empty() || loop.strides[array] != 0) own.push_back({loop.extent, {loop.strides[array]}});
  }
  return walk_initializer(merged(own), 0);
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

// For an operator that needs the whole of one axis and all that follow it.
template <typename MakeKernel>
void write_along_axis(Builder& builder, int axis, MakeKernel make_kernel) {
  AroundAxis row = around_axis(builder.input().shape, axis);
  const int64_t rows = builder.flexible_rows(0, row.depth * row.inner);
  row.outer /= rows;
  builder.write(rows, {builder.read_same_rows(0, rows)}, {make_kernel(row)});
}

}  // namespace

void lower_formula(Builder& builder) {
  const Shapes shapes = shapes_of(builder);
  const Loops rows = loops_over(shapes, 0, shapes.row_axes);
  Loops runs = loops_over(shapes, shapes.row_axes, static_cast<int>(shapes.output.size()));
  const Loop run = take_innermost(runs, static_cast<int>(shapes.inputs.size()));

  MapLayer layer{.output = type_in_formula(builder.node, builder.output()),
                 .length = run.extent,
                 .runs = iterations(runs)};
  std::vector<Operand> operands;
  bool in_place = true;
  for (int index = 0; index < std::ssize(shapes.inputs); ++index) {
    const Shape& shape = shapes.inputs[index];
    operands.push_back(builder.read(index, extent_of(shape, 0, shapes.row_axes),
                                    [rows, index](Range counts) { return positions(rows, index, counts); }));
    MapLayer::Input& input =
        layer.inputs.emplace_back(MapLayer::Input{type_in_formula(builder.node, builder.input(index))});
    if (shape == shapes.output) continue;
    input.form = element_count(shape) == 1 ? Form::single
                 : run.strides[index] == 0 ? Form::scalar
                                           : Form::vector;
    input.spread = braced({{"rows", own_walk(rows, index)}, {"runs", own_walk(runs, index)}});
    // Fewer elements of a wider type may take as many bytes, and are read more than once.
    in_place = in_place && builder.input(index).size_bytes() != builder.output().size_bytes();
  }
  Kernel kernel = map_kernel(formula_of(builder.graph, builder.node), layer);
  kernel.in_place = in_place;
  builder.write(iterations(rows), std::move(operands), {kernel});
}

void lower_fold(Builder& builder, const std::vector<int>& axes) {
  const Reduction reduction = reduction_over(builder.input().shape, axes, builder.source().rows);
  const FoldFormulas formulas = fold_formulas_of(builder.graph, builder.node);
  Loops blocks = reduction.row_loops;
  const auto take_if = [&](int64_t stride) {
    return !blocks.empty() && blocks.back().strides[0] == stride ? take_innermost(blocks, 1).extent : 1;
  };
  const int64_t width = take_if(1), height = take_if(0);
  const Kernel fold = fold_kernel(
      formulas, {builder.input().type, reduction.rows / reduction.result_rows, reduction.row_results,
                 iterations(blocks), height, width, walk_initializer(blocks, 0)});
  Kernel finish =
      map_kernel(formulas.finish, {{{formulas.total_type}}, builder.output().type, reduction.row_results});
  finish.in_place = true;
  builder.write_through_sums(reduction.rows, reduction.result_rows, {fold}, finish,
                             element_bytes(formulas.total_type));
}

void lower_op(Builder& builder, const Select& /*op*/) { lower_formula(builder); }

void lower_op(Builder& builder, const Broadcast& /*op*/) { lower_formula(builder); }

void lower_op(Builder& builder, const Cast& /*op*/) {
  const DType from = builder.input().type, to = builder.output().type;
  const bool keeps_bytes = from == to || (element_bytes(from) == 1 && element_bytes(to) == 1);
  if (keeps_bytes && from != DType::boolean && to != DType::boolean) return builder.alias();
  lower_formula(builder);
}

void lower_op(Builder& builder, const Reduce& op) { lower_fold(builder, op.axes); }

void lower_op(Builder& builder, const ArgExtreme& op) {
  write_along_axis(builder, op.axis, [&](AroundAxis row) {
    return extreme_kernel(op, builder.input().type, builder.output().type, row);
  });
}

void lower_op(Builder& builder, const CumulativeSum& op) {
  write_along_axis(builder, op.axis,
                   [&](AroundAxis row) { return cumulative_sum_kernel(op, builder.input().type, row); });
}

}  // namespace snugc
