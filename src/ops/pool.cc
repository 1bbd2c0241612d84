// Pools work on stored values, and never rescale.
#include <cmath>

#include "ops/families.h"
#include "ops/linear.h"
#include "ops/numbers.h"

namespace snugc::ops {
namespace {

// The taps that fall inside the input.
Range taps_inside(const WindowAxis& axis, int64_t position, int64_t input_extent) {
  const int64_t origin = tap_index(axis, position, 0);
  return intersection({ceil_div(-origin, axis.dilation), ceil_div(input_extent - origin, axis.dilation)},
                      {0, axis.size});
}

void check_axis(const WindowAxis& axis, int64_t input_extent, int64_t output_extent) {
  // Between the first window and the last, only a dilated one can step over the input.
  const int64_t step = axis.dilation > input_extent ? 1 : std::max<int64_t>(output_extent - 1, 1);
  for (int64_t position = 0; position < output_extent; position += step) {
    if (taps_inside(axis, position, input_extent).empty())
      fail(Fault::invalid, "one of its windows lies wholly outside its input");
  }
}

// finish(total, count) ends an average or an l2 pool.
template <typename Number, typename Finish>
Bytes pool_as(const Pool& pool, const Graph& graph, const Node& node, const Bytes& input, Finish finish) {
  const Image in(graph.input(node)), out(graph.output(node));
  const std::vector<Number> values = numbers_of<Number>(graph.input(node).type, input);
  const RealClamp range = stored_range(pool.activation, graph.output(node));
  const auto lowest = static_cast<Number>(stored_range(Activation::none, graph.output(node)).min);
  const bool takes_maximum = pool.kind == Pool::Kind::max;
  return bytes_of(graph.output(node), out.generate([&](int64_t batch, int64_t y, int64_t x, int64_t channel) {
    const Range rows = taps_inside(pool.window.y, y, in.rows),
                columns = taps_inside(pool.window.x, x, in.columns);
    Number total = takes_maximum ? lowest : 0;
    for (int64_t tap_y = rows.first; tap_y < rows.end; ++tap_y) {
      for (int64_t tap_x = columns.first; tap_x < columns.end; ++tap_x) {
        const Number value = values[in.index(batch, tap_index(pool.window.y, y, tap_y),
                                             tap_index(pool.window.x, x, tap_x), channel)];
        total = takes_maximum ? std::max(total, value)
                              : total + (pool.kind == Pool::Kind::l2 ? value * value : value);
      }
    }
    const Number result = takes_maximum ? total : finish(total, rows.size() * columns.size());
    return std::clamp(result, static_cast<Number>(range.min), static_cast<Number>(range.max));
  }));
}

}  // namespace

void check(const Pool& pool, const Graph& graph, const Node& node) {
  expect_inputs(node, 1, 1);
  expect_like_images(graph, node);
  const DType type = graph.input(node).type;
  const Image in(graph.input(node)), out(graph.output(node));
  if (pool.kind == Pool::Kind::l2 && type != DType::float32)
    fail(Fault::unsupported, "its input is {}, not float32", name_of(type));
  if (type != DType::float32 && pool.activation != Activation::none)
    expect_one_scale(graph.output(node), "output");
  expect_window(pool.window, graph.input(node), graph.output(node).shape);
  check_axis(pool.window.y, in.rows, out.rows);
  check_axis(pool.window.x, in.columns, out.columns);
  const int64_t most_taps = type == DType::int16 && pool.kind == Pool::Kind::average
                                ? max_averaged_int16_count
                                : max_averaged_count;
  // Import takes the two axes apart, and one that the window covers in blocks.
  for (const auto& [axis, places] : {std::pair(pool.window.y, out.rows), {pool.window.x, out.columns}}) {
    if (pool.kind != Pool::Kind::max && places > 1) expect_short_sums(graph.input(node), axis.size);
  }
  if (int64_t{pool.window.y.size} * pool.window.x.size > most_taps)
    fail(Fault::unsupported, "its window has more than {} taps", most_taps);
}

Bytes compute(const Pool& pool, const Graph& graph, const Node& node, Inputs inputs) {
  if (graph.input(node).type == DType::float32) {
    return pool_as<float>(pool, graph, node, *inputs[0], [&](float total, int64_t count) {
      const float mean = total / static_cast<float>(count);
      return pool.kind == Pool::Kind::l2 ? std::sqrt(mean) : mean;
    });
  }
  return pool_as<int64_t>(pool, graph, node, *inputs[0], rounded_quotient);
}

}  // namespace snugc::ops
