// Resizing works on stored values, and never rescales.
#include <cmath>

#include "ops/families.h"
#include "ops/linear.h"
#include "ops/numbers.h"

namespace snugc {
namespace {

// `from` input steps span `to` output steps, and `last` is the input's last index.
struct Ratio {
  int64_t from, to, last;
};

// Where an output index lies in the input. It may lie outside.
double position_of(const Resize& resize, Ratio ratio, bool is_exact, int64_t index) {
  const float half = resize.half_pixel_centers ? 0.5F : 0.0F;
  const float scale = static_cast<float>(ratio.from) / static_cast<float>(ratio.to);
  const float position = (static_cast<float>(index) + half) * scale;
  if (resize.kind == Resize::Kind::nearest)
    return resize.align_corners ? std::round(position) : std::floor(position);
  if (is_exact) return position - half;
  const int64_t step = (resize_shares * ratio.from + ratio.to / 2) / ratio.to;
  const int64_t centre = resize.half_pixel_centers ? step / 2 - resize_shares / 2 : 0;
  return static_cast<double>(index * step + centre) / resize_shares;
}

void check_positions(const Resize& resize, const std::vector<float>& positions, int64_t input_extent,
                     int64_t output_extent) {
  if (positions.empty()) return;
  if (std::ssize(positions) != output_extent)
    fail(Fault::invalid, "it has {} positions for an extent of {}", positions.size(), output_extent);
  double least = 0;
  for (const double position : positions) {
    if (std::isnan(position) || position < least || position > static_cast<double>(input_extent - 1) ||
        (resize.kind == Resize::Kind::nearest && position != std::floor(position))) {
      fail(Fault::invalid, "it cannot read position {} of {} after position {}", position, input_extent,
           least);
    }
    least = position;
  }
}

template <typename Number, typename Finish>
Bytes resize_as(const Resize& resize, const Graph& graph, const Node& node, const Bytes& input, Number whole,
                Finish finish) {
  const ops::Image in(graph.input(node)), out(graph.output(node));
  const std::vector<Number> values = numbers_of<Number>(graph.input(node).type, input);
  const std::vector<ResizeTap> rows = resize_taps(resize, graph.input(node), graph.output(node).shape, 1);
  const std::vector<ResizeTap> columns = resize_taps(resize, graph.input(node), graph.output(node).shape, 2);
  const auto blend = [&](const ResizeTap& tap, const auto& value_at) {
    const auto share = static_cast<Number>(tap.share * static_cast<float>(whole));
    return value_at(tap.low) * (whole - share) + value_at(tap.high) * share;
  };
  return bytes_of(graph.output(node), out.generate([&](int64_t batch, int64_t y, int64_t x, int64_t channel) {
    if (resize.kind == Resize::Kind::nearest)
      return values[in.index(batch, rows[y].low, columns[x].low, channel)];
    return finish(blend(rows[y], [&](int64_t in_y) {
      return blend(columns[x], [&](int64_t in_x) { return values[in.index(batch, in_y, in_x, channel)]; });
    }));
  }));
}

}  // namespace

std::vector<ResizeTap> resize_taps(const Resize& resize, const Tensor& input, const Shape& output, int axis) {
  const std::vector<float>& given = axis == 1 ? resize.row_positions : resize.column_positions;
  const int64_t corner = resize.align_corners && output[axis] > 1 ? 1 : 0;
  const Ratio ratio{input.shape[axis] - corner, output[axis] - corner, input.shape[axis] - 1};
  const bool is_float = input.type == DType::float32;
  std::vector<ResizeTap> taps(output[axis]);
  for (int64_t index = 0; index < output[axis]; ++index) {
    double position =
        given.empty() ? position_of(resize, ratio, is_float || resize.exact_step, index) : given[index];
    if (!is_float) position = std::round(position * resize_shares) / resize_shares;
    // A rounded step can carry a position well past the last pixel.
    position = std::clamp(position, 0.0, static_cast<double>(ratio.last));
    taps[index] = {static_cast<int32_t>(position), static_cast<int32_t>(std::ceil(position)),
                   static_cast<float>(position - std::floor(position))};
  }
  return taps;
}

namespace ops {

void check(const Resize& resize, const Graph& graph, const Node& node) {
  expect_inputs(node, 1, 1);
  expect_like_images(graph, node);
  const Image in(graph.input(node)), out(graph.output(node));
  check_positions(resize, resize.row_positions, in.rows, out.rows);
  check_positions(resize, resize.column_positions, in.columns, out.columns);
  if (resize.kind == Resize::Kind::bilinear && resize.align_corners && resize.half_pixel_centers)
    fail(Fault::invalid, "it asks for both aligned corners and half-pixel centres");
}

Bytes compute(const Resize& resize, const Graph& graph, const Node& node, Inputs inputs) {
  if (graph.input(node).type == DType::float32)
    return resize_as(resize, graph, node, *inputs[0], 1.0F, [](float sum) { return sum; });
  return resize_as(resize, graph, node, *inputs[0], resize_shares, [](int64_t sum) {
    constexpr int64_t whole = resize_shares * resize_shares;
    return (sum > 0 ? sum + whole / 2 : sum - whole / 2) / whole;
  });
}

}  // namespace ops
}  // namespace snugc
