// Sampling an image at positions that the model computes.
#include "base/error.h"
#include "import/onnx/translators.h"

namespace snugc::onnx {
namespace {

using enum Unary::Kind;

// For each point, the index of a pixel along one axis, and its share in the result.
struct Tap {
  Value index;
  Value weight;
};

// Coordinates go from -1 to 1 across the image.
std::vector<Tap> taps_along(const Value& coordinates, int64_t extent, bool aligns_corners, bool is_linear,
                            bool repeats_border) {
  const auto last = static_cast<float>(extent - 1);
  Value position = coordinates * ((aligns_corners ? last : last + 1) / 2.0) + last / 2.0;
  position = repeats_border ? unary(clip, position, 0, last) : unary(clip, position, -2, last + 2);
  const auto tap_at = [&](const Value& pixel, const Value& share) {
    const Value inside = unary(clip, pixel, 0, last), is_inside = binary(Binary::Kind::equal, inside, pixel);
    const Value weight = where(is_inside, share, scalar(share, 0));
    return Tap{cast(inside, DType::int32), weight};
  };
  if (!is_linear) return {tap_at(unary(round, position), scalar(position, 1))};
  const Value low = unary(floor, position), share = position - low;
  const Tap first = tap_at(low, scalar(share, 1) - share);
  return {first, tap_at(low + 1, share)};
}

}  // namespace

Values translate_grid_sample(Call& call) {
  const Value image = call.input(0), grid = call.input(1);
  expect_rank(image, 4, 4, "input");
  expect_rank(grid, 4, 4, "grid");
  expect_type(image, DType::float32, "input");
  expect_type(grid, DType::float32, "grid");
  const int64_t batch = image.shape[0], channels = image.shape[1], height = image.shape[2],
                width = image.shape[3];
  expect_shape(grid, {batch, grid.shape[1], grid.shape[2], 2}, "grid");
  if (image.empty() || grid.empty()) fail(Fault::unsupported, "its input or its grid is empty");
  const bool is_linear = call.choice("mode", {"linear", "bilinear", "nearest"}) != "nearest";
  const bool repeats_border = call.choice("padding_mode", {"zeros", "border"}) == "border";
  const bool aligns_corners = call.flag("align_corners");
  const std::vector<Tap> columns =
      taps_along(slice(grid, 3, 0, 1), width, aligns_corners, is_linear, repeats_border);
  const std::vector<Tap> rows =
      taps_along(slice(grid, 3, 1, 1), height, aligns_corners, is_linear, repeats_border);

  const Value pixels = reshaped(into_frame(image, image_frame(4)), {batch, height * width, channels});
  const Shape points{batch, grid.shape[1], grid.shape[2]};
  std::optional<Value> sum;
  for (const Tap& row : rows) {
    for (const Tap& column : columns) {
      const Value places = reshaped(row.index * static_cast<double>(width) + column.index, points);
      const Value picked = apply(Gather{1, 1}, {pixels, places}, {batch, points[1], points[2], channels});
      const Value term = picked * (row.weight * column.weight);
      sum = sum ? *sum + term : term;
    }
  }
  return {out_of_frame(sum.value(), image_frame(4))};
}

}  // namespace snugc::onnx
