// Resizing works on stored values, and never rescales.
#include <cmath>

#include "ops/families.h"
#include "ops/parameters.h"

namespace snugc {
namespace {

constexpr int64_t whole_weight = 1024;

// `from` input steps span `to` output steps, and `last` is the input's last index.
struct Ratio {
  int64_t from, to, last;
};

ResizeTap nearest_tap(const Resize& resize, Ratio ratio, int64_t index) {
  const float scale = static_cast<float>(ratio.from) / static_cast<float>(ratio.to);
  const float position = (static_cast<float>(index) + (resize.half_pixel_centers ? 0.5F : 0.0F)) * scale;
  const auto rounded = static_cast<int64_t>(resize.align_corners ? std::round(position) : position);
  const auto nearest = static_cast<int32_t>(std::min(rounded, ratio.last));
  return {nearest, nearest, 0};
}

ResizeTap bilinear_tap(const Resize& resize, Ratio ratio, int64_t index) {
  const int64_t scale = (whole_weight * ratio.from + ratio.to / 2) / ratio.to;
  const int64_t centre = resize.half_pixel_centers ? scale / 2 - whole_weight / 2 : 0;
  // The rounded scale can carry a position well past the last pixel.
  const int64_t position = std::clamp<int64_t>(index * scale + centre, 0, ratio.last * whole_weight);
  return {static_cast<int32_t>(position / whole_weight),
          static_cast<int32_t>(ceil_div(position, whole_weight)),
          static_cast<int32_t>(position % whole_weight)};
}

}  // namespace

std::vector<ResizeTap> resize_taps(const Resize& resize, int64_t input_extent, int64_t output_extent) {
  const int64_t corner = resize.align_corners && output_extent > 1 ? 1 : 0;
  const Ratio ratio{input_extent - corner, output_extent - corner, input_extent - 1};
  const auto tap = resize.kind == Resize::Kind::nearest ? nearest_tap : bilinear_tap;
  std::vector<ResizeTap> taps(output_extent);
  for (int64_t index = 0; index < output_extent; ++index) taps[index] = tap(resize, ratio, index);
  return taps;
}

namespace ops {

void check(const Resize& resize, const Graph& graph, const Node& node) {
  expect_inputs(node, 1, 1);
  expect_int8_images(graph, node);
  const Image in(graph.input(node)), out(graph.output(node));
  expect_output_shape(graph.output(node), {in.batches, out.rows, out.columns, in.channels});
  if (resize.kind == Resize::Kind::bilinear && resize.align_corners && resize.half_pixel_centers)
    fail(Fault::invalid, "it asks for both aligned corners and half-pixel centres");
}

// Nearest is the case where every weight is 0.
Bytes compute(const Resize& resize, const Graph& graph, const Node& node, Inputs inputs) {
  const Image in(graph.input(node)), out(graph.output(node));
  const std::vector<ResizeTap> rows = resize_taps(resize, in.rows, out.rows);
  const std::vector<ResizeTap> columns = resize_taps(resize, in.columns, out.columns);
  const auto blend = [](const ResizeTap& tap, const auto& value_at) {
    return value_at(tap.low) * (whole_weight - tap.weight) + value_at(tap.high) * tap.weight;
  };
  return out.generate([&](int64_t batch, int64_t y, int64_t x, int64_t channel) {
    const int64_t sum = blend(rows[y], [&](int64_t in_y) {
      return blend(columns[x], [&](int64_t in_x) {
        return int64_t{as_int8(*inputs[0])[in.index(batch, in_y, in_x, channel)]};
      });
    });
    return saturate(round_shift(static_cast<int32_t>(sum), 20));
  });
}

}  // namespace ops
}  // namespace snugc
