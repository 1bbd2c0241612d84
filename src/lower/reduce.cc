// Pools, reductions and functions along an axis. Over a whole image they accumulate row by row, so the image
// is never held.
#include "lower/builder.h"
#include "lower/npu.h"
#include "lower/rows.h"

namespace snugc {
namespace {

// How the rows of a reduction's input fold into those of its results.
struct Reduction {
  int64_t rows = 1;
  int64_t result_rows = 1;
  int64_t row_results = 1;
  int64_t count = 1;  // of inputs to a result
  Loops row_loops;    // over an input row, with strides among the results
};

Reduction reduction_over(const Shape& shape, const std::vector<int>& axes, int64_t source_rows) {
  const int rank = static_cast<int>(shape.size());
  Shape results = shape;
  for (const int axis : axes) results[axis] = 1;

  // The rows that fold together must be neighbours, so no kept axis may follow a reduced one.
  int row_axes = source_rows > 1 ? natural_row_axes(shape) : 0;
  while (row_axes > 0 && extent_of(shape, 0, row_axes) > source_rows) --row_axes;
  for (int axis = 0; axis < row_axes; ++axis) {
    if (results[axis] > 1 && extent_of(results, 0, axis) < extent_of(shape, 0, axis)) row_axes = axis;
  }

  Loops loops;
  const std::vector<int64_t> strides = strides_of(results);
  for (int axis = row_axes; axis < rank; ++axis)
    loops.push_back({shape[axis], {results[axis] > 1 ? strides[axis] : 0}});
  return {extent_of(shape, 0, row_axes), extent_of(results, 0, row_axes), extent_of(results, row_axes, rank),
          element_count(shape) / element_count(results), merged(loops)};
}

FoldLayer fold_layer(const Builder& builder, const Reduction& reduction, FoldLayer::Kind kind) {
  FoldLayer fold{kind, builder.operation(), reduction.rows / reduction.result_rows, reduction.row_results,
                 reduction.row_loops};
  const auto take_if = [&](int64_t stride) {
    return !fold.targets.empty() && fold.targets.back().strides[0] == stride
               ? take_innermost(fold.targets, 1).extent
               : 1;
  };
  fold.width = take_if(1);
  fold.height = take_if(0);
  return fold;
}

void write_fold(Builder& builder, const Reduction& reduction, FoldLayer::Kind kind, const Layer& finish) {
  const FoldLayer fold = fold_layer(builder, reduction, kind);
  const DType total = kind == FoldLayer::Kind::other ? total_type(fold.operation) : DType::int32;
  builder.write_through_sums(reduction.rows, reduction.result_rows, fold, finish, element_bytes(total));
}

void write_typed_fold(Builder& builder, const std::vector<int>& axes) {
  const Reduction reduction = reduction_over(builder.input().shape, axes, builder.source().rows);
  write_fold(builder, reduction, FoldLayer::Kind::other,
             TotalsLayer{builder.operation(), reduction.row_results});
}

bool is_quantized_int8(const Tensor& tensor) {
  return tensor.type == DType::int8 && !tensor.quantization.scales.empty();
}

bool covers(const WindowAxis& axis, int input_extent, int output_extent) {
  return output_extent == 1 && axis.dilation == 1 && axis.pad >= 0 && axis.size - axis.pad >= input_extent;
}

// For an operator that needs the whole of one axis and all that follow it.
void write_along_axis(Builder& builder, int axis) {
  AroundAxis row = around_axis(builder.input().shape, axis);
  const int64_t rows = builder.flexible_rows(0, row.depth * row.inner);
  row.outer /= rows;
  builder.write(rows, {builder.read_same_rows(0, rows)},
                builder.kernels_for(AxisLayer{builder.operation(), row}));
}

void write_vectors(Builder& builder) {
  const Shape& shape = builder.input().shape;
  const int64_t depth = shape.back(), rows = builder.flexible_rows(0, depth);
  std::vector<Operand> operands{builder.read_same_rows(0, rows)};
  // An integer kernel has the scale and the bias among its weights.
  const bool is_float = builder.input().type == DType::float32;
  for (int index = 1; is_float && index < std::ssize(builder.node.inputs); ++index)
    operands.push_back(builder.read_whole(index));
  builder.write(
      rows, std::move(operands),
      builder.kernels_for(VectorLayer{builder.operation(), element_count(shape) / depth / rows, depth}));
}

}  // namespace

void lower_op(Builder& builder, const Pool& op) {
  const Shape& shape = builder.input().shape;
  const PoolLayer layer{sliding_of(shape, builder.output().shape, op.window),
                        output_limits(op.activation, builder.output()), op.kind, builder.input().type,
                        is_quantized_int8(builder.output())};
  const int64_t images = shape[0];
  const bool is_global = covers(layer.window.y, layer.input.height, layer.output.height) &&
                         covers(layer.window.x, layer.input.width, layer.output.width) &&
                         shape[1] * shape[2] > element_bytes(DType::int32);
  if (!is_global || builder.suits_npu(layer)) {
    builder.write(images * layer.output.height,
                  {builder.read(0, images * layer.input.height, window_reach(layer))},
                  builder.kernels_for(layer));
  } else if (layer.is_quantized_int8) {
    const Reduction reduction = reduction_over(shape, {1, 2}, builder.source().rows);
    write_fold(
        builder, reduction, layer.takes_maximum() ? FoldLayer::Kind::int8_maximum : FoldLayer::Kind::int8_sum,
        QuotientLayer{reduction.row_results, layer.takes_maximum() ? 1 : reduction.count, layer.clamp});
  } else {
    builder.write_through_sums(images * layer.input.height, images, GlobalPoolLayer{layer, Phase::accumulate},
                               GlobalPoolLayer{layer, Phase::finish});
  }
}

void lower_op(Builder& builder, const Mean& op) {
  if (write_mean_on_npu(builder, op)) return;
  if (!is_quantized_int8(builder.input())) return write_typed_fold(builder, op.axes);
  const Reduction reduction = reduction_over(builder.input().shape, op.axes, builder.source().rows);
  write_fold(
      builder, reduction, FoldLayer::Kind::int8_sum,
      SumsLayer{reduction.row_results, reduction.count,
                static_cast<int32_t>(-reduction.count * builder.input().quantization.zero_point),
                mean_multiplier(builder.graph, builder.node), builder.output().quantization.zero_point});
}

void lower_op(Builder& builder, const Reduce& op) { write_typed_fold(builder, op.axes); }

void lower_op(Builder& builder, const StoredSum& op) {
  const Reduction reduction = reduction_over(builder.input().shape, op.axes, builder.source().rows);
  const FoldLayer layer = fold_layer(builder, reduction, FoldLayer::Kind::int8_sum);
  builder.write(reduction.result_rows, {.inputs = {builder.read_same_rows(0, reduction.rows)},
                                        .fold = layer.fold,
                                        .kernels = builder.kernels_for(layer)});
}

void lower_op(Builder& builder, const Average& op) {
  const Tensor& output = builder.output();
  const int64_t sums = element_count(output.shape);
  const Clamp clamp = activation_clamp(op.activation, output);
  Layer layer = QuotientLayer{sums, op.count, clamp};
  if (const std::optional<Average::Rescaling>& by = op.rescaling) {
    layer = SumsLayer{sums,
                      op.count,
                      static_cast<int32_t>(-op.count * by->zero_point),
                      {by->fraction, by->exponent},
                      output.quantization.zero_point,
                      clamp};
  }
  builder.write(1, {builder.read_whole(0)}, builder.kernels_for(layer));
}

void lower_op(Builder& builder, const ArgExtreme& op) { write_along_axis(builder, op.axis); }

void lower_op(Builder& builder, const CumulativeSum& op) { write_along_axis(builder, op.axis); }

void lower_op(Builder& builder, const Softmax& /*op*/) { write_vectors(builder); }

void lower_op(Builder& builder, const Normalize& /*op*/) { write_vectors(builder); }

}  // namespace snugc
