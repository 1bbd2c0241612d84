// Pools and means. Over a whole image they accumulate row by row, so the image is never held.
#include <algorithm>

#include "kernels/filters.h"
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

std::vector<Kernel> reduce_kernels(const Builder& builder, const Reduction& reduction, bool takes_maximum) {
  Loops blocks = reduction.row_loops;
  const auto take_if = [&](int64_t stride) {
    return !blocks.empty() && blocks.back().strides[0] == stride ? take_innermost(blocks, 1).extent : 1;
  };
  const int64_t width = take_if(1);
  const int64_t height = take_if(0);
  const Kernel general =
      portable_kernel("reduce",
                      {{"fold", reduction.rows / reduction.result_rows},
                       {"row_results", reduction.row_results},
                       {"blocks", iterations(blocks)},
                       {"height", height},
                       {"width", width},
                       {"targets", walk_initializer(blocks, 0)},
                       {"takes_maximum", takes_maximum}},
                      iterations(blocks) * (20 + height * (6 + (takes_maximum ? 8 : 6) * width)));
  if (iterations(blocks) > 1) return {general};
  return builder.select(&KernelSet::fold,
                        {reduction.rows / reduction.result_rows, height, width, takes_maximum}, general);
}

// A division with ties away from zero is one rounding multiply by a shade more than the reciprocal, as long
// as the shade, at most 128 * count / 2^31, is less than the distance from a tie, 1 / (2 * count).
Kernel divide_kernel(const Builder& builder, int64_t row_sums, int64_t count, Clamp clamp) {
  constexpr int64_t most_exact_count = 2896;
  Kernel general = portable_kernel(
      "divide_sums", {{"row_sums", row_sums}, {"count", count}, {"limits", limits_initializer(0, clamp)}},
      22 * row_sums);
  if (count > most_exact_count) return general;
  const Multiplier reciprocal =
      count == 1 ? to_multiplier(1) : Multiplier{static_cast<int32_t>((int64_t{1} << 31) / count + 1), 0};
  return builder.select(&KernelSet::finish_sums, {row_sums, count, 0, reciprocal, 0, clamp}, general).front();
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
  const Clamp clamp = activation_clamp(op.activation, builder.output());

  if (is_global) {
    const Reduction reduction = reduction_over(shape, {1, 2}, builder.source().rows);
    builder.write_through_sums(
        reduction.rows, reduction.result_rows, reduce_kernels(builder, reduction, takes_maximum),
        divide_kernel(builder, reduction.row_results, takes_maximum ? 1 : reduction.count, clamp));
    return;
  }
  const double lines = inside_taps(sliding.window.y, sliding.input.height, sliding.output.height);
  const double taps = lines * inside_taps(sliding.window.x, sliding.input.width, sliding.output.width);
  const double pixel_cycles =
      sliding.input.channels * ((takes_maximum ? 8 : 6) * taps + 28) + 60 + 25 * lines + 20 * taps;
  const Fields fields = {{"window", window_initializer(sliding)},
                         {"channels", sliding.input.channels},
                         {"takes_maximum", takes_maximum},
                         {"limits", limits_initializer(0, clamp)}};
  const Kernel general =
      portable_kernel("pool", fields, static_cast<int64_t>(sliding.output.width * pixel_cycles));
  builder.write(shape[0] * sliding.output.height,
                {builder.read(0, shape[0] * sliding.input.height, window_reach(sliding))},
                builder.select(&KernelSet::pool, {sliding, takes_maximum, clamp}, general));
}

void lower_op(Builder& builder, const Mean& op) {
  if (builder.input().type != DType::int8 || builder.input().quantization.scales.empty())
    return lower_fold(builder, op.axes);
  const Reduction reduction = reduction_over(builder.input().shape, op.axes, builder.source().rows);
  const SumsLayer sums = {reduction.row_results, reduction.count,
                          static_cast<int32_t>(-reduction.count * builder.input().quantization.zero_point),
                          mean_multiplier(builder.graph, builder.node),
                          builder.output().quantization.zero_point};
  const Kernel general = rescale_sums_kernel(sums.row_sums, channel_records({sums.bias}, {sums.multiplier}),
                                             sums.zero_point, {});
  builder.write_through_sums(reduction.rows, reduction.result_rows, reduce_kernels(builder, reduction, false),
                             builder.select(&KernelSet::finish_sums, sums, general).front());
}

}  // namespace snugc
