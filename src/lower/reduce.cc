// Pools and means. Over a whole image they accumulate row by row, so the image is never held.
#include <algorithm>

#include "kernels/portable/portable.h"
#include "lower/builder.h"
#include "lower/linear.h"
#include "lower/rows.h"
#include "lower/typed.h"
#include "lower/walk.h"

namespace snugc {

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

namespace {

Kernel reduce_kernel(const Reduction& reduction, bool takes_maximum) {
  Loops blocks = reduction.row_loops;
  const auto take_if = [&](int64_t stride) {
    return !blocks.empty() && blocks.back().strides[0] == stride ? take_innermost(blocks, 1).extent : 1;
  };
  const int64_t width = take_if(1);
  const int64_t height = take_if(0);
  return portable_kernel("reduce",
                         {{"fold", reduction.rows / reduction.result_rows},
                          {"row_results", reduction.row_results},
                          {"blocks", iterations(blocks)},
                          {"height", height},
                          {"width", width},
                          {"targets", walk_initializer(blocks, 0)},
                          {"takes_maximum", takes_maximum}},
                         iterations(blocks) * (20 + height * (6 + 6 * width)));
}

bool covers(const WindowAxis& axis, int input_extent, int output_extent) {
  return output_extent == 1 && axis.dilation == 1 && axis.pad >= 0 && axis.size - axis.pad >= input_extent;
}

}  // namespace

void lower_op(Builder& builder, const Pool& op) {
  const Shape& shape = builder.input().shape;
  const Sliding sliding = sliding_of(shape, builder.output().shape, op.window);
  const bool takes_maximum = op.kind == Pool::Kind::max;
  const bool is_global = covers(sliding.window.y, sliding.input.height, sliding.output.height) &&
                         covers(sliding.window.x, sliding.input.width, sliding.output.width) &&
                         shape[1] * shape[2] > element_bytes(DType::int32);
  if (builder.output().type != DType::int8 || builder.output().quantization.scales.empty())
    return lower_typed_pool(builder, op, sliding, is_global);
  const std::string limits = limits_initializer(0, activation_clamp(op.activation, builder.output()));

  if (is_global) {
    const Reduction reduction = reduction_over(shape, {1, 2}, builder.source().rows);
    const Fields fields = {{"row_sums", reduction.row_results},
                           {"count", takes_maximum ? 1 : reduction.count},
                           {"limits", limits}};
    builder.write_through_sums(reduction.rows, reduction.result_rows,
                               {reduce_kernel(reduction, takes_maximum)},
                               portable_kernel("divide_sums", fields, 20 * reduction.row_results));
    return;
  }
  const int64_t taps = int64_t{sliding.window.y.size} * sliding.window.x.size;
  const Fields fields = {{"window", window_initializer(sliding)},
                         {"channels", sliding.input.channels},
                         {"takes_maximum", takes_maximum},
                         {"limits", limits}};
  builder.write(shape[0] * sliding.output.height,
                {builder.read(0, shape[0] * sliding.input.height, window_reach(sliding))},
                {portable_kernel(
                    "pool", fields,
                    sliding.output.row_bytes() * (7 * taps + 18) + sliding.output.width * (60 + 25 * taps))});
}

void lower_op(Builder& builder, const Mean& op) {
  if (builder.input().type != DType::int8 || builder.input().quantization.scales.empty())
    return lower_fold(builder, op.axes);
  const Reduction reduction = reduction_over(builder.input().shape, op.axes, builder.source().rows);
  const auto bias = static_cast<int32_t>(-reduction.count * builder.input().quantization.zero_point);
  const Constant record = channel_records({bias}, {mean_multiplier(builder.graph, builder.node)});
  builder.write_through_sums(
      reduction.rows, reduction.result_rows, {reduce_kernel(reduction, false)},
      rescale_sums_kernel(reduction.row_results, record, builder.output().quantization.zero_point, {}));
}

}  // namespace snugc
