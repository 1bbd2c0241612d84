// Pools work on stored values, and never rescale.
#include "ops/families.h"
#include "ops/parameters.h"

namespace snugc::ops {
namespace {

Range covered(const WindowAxis& axis, int64_t position, int64_t input_extent) {
  return intersection({tap_index(axis, position, 0), tap_index(axis, position, axis.size)},
                      {0, input_extent});
}

void check_axis(const WindowAxis& axis, int64_t input_extent, int64_t output_extent) {
  if (axis.dilation != 1) fail(Fault::unsupported, "it is dilated");
  if (covered(axis, 0, input_extent).empty() || covered(axis, output_extent - 1, input_extent).empty())
    fail(Fault::invalid, "one of its windows lies wholly outside its input");
}

}  // namespace

void check(const Pool& pool, const Graph& graph, const Node& node) {
  expect_inputs(node, 1, 1);
  expect_int8_images(graph, node);
  const Image in(graph.input(node)), out(graph.output(node));
  expect_output_shape(graph.output(node), {in.batches, out.rows, out.columns, in.channels});
  expect_window(pool.window, graph.input(node).shape, graph.output(node).shape);
  check_axis(pool.window.y, in.rows, out.rows);
  check_axis(pool.window.x, in.columns, out.columns);
  if (int64_t{pool.window.y.size} * pool.window.x.size > max_averaged_count)
    fail(Fault::unsupported, "its window has more than {} taps", max_averaged_count);
}

Bytes compute(const Pool& pool, const Graph& graph, const Node& node, Inputs inputs) {
  const Image in(graph.input(node)), out(graph.output(node));
  const Clamp clamp = activation_clamp(pool.activation, graph.output(node));
  return out.generate([&](int64_t batch, int64_t y, int64_t x, int64_t channel) {
    const Range rows = covered(pool.window.y, y, in.rows), columns = covered(pool.window.x, x, in.columns);
    int64_t sum = 0, largest = -128;
    for (int64_t in_y = rows.first; in_y < rows.end; ++in_y) {
      for (int64_t in_x = columns.first; in_x < columns.end; ++in_x) {
        const int64_t value = as_int8(*inputs[0])[in.index(batch, in_y, in_x, channel)];
        sum += value;
        largest = std::max(largest, value);
      }
    }
    if (pool.kind == Pool::Kind::max) return saturate(largest, clamp);
    const int64_t count = rows.size() * columns.size();
    return saturate((sum > 0 ? sum + count / 2 : sum - count / 2) / count, clamp);
  });
}

}  // namespace snugc::ops
