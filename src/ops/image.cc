// From a camera's pixels to a model's input.
#include "ops/image.h"

#include <cmath>

#include "ops/families.h"

namespace snugc {
namespace {

using Format = ConvertImage::Format;
using Components = std::array<int32_t, 3>;

Components components_of(Format format, const uint8_t* line, int64_t column) {
  const uint8_t *pixel = line + column * pixel_bytes(format), *pair = line + column / 2 * 4;
  const auto unpacked = [](int32_t word) { return Components{word >> 11, word >> 5 & 63, word & 31}; };
  switch (format) {
    case Format::gray: return {pixel[0]};
    case Format::rgb888: return {pixel[0], pixel[1], pixel[2]};
    case Format::bgr888: return {pixel[2], pixel[1], pixel[0]};
    case Format::rgb565: return unpacked(pixel[0] | pixel[1] << 8);
    case Format::rgb565_big_endian: return unpacked(pixel[0] << 8 | pixel[1]);
    case Format::yuyv: return {pixel[0], pair[1], pair[3]};
    case Format::uyvy: return {pixel[1], pair[0], pair[2]};
  }
  fail_invariant("every format has components");
}

// level = weights . (components - zeros), to the nearest.
ColourMix mix_of(std::array<double, 3> weights, Components zeros = {}) {
  ColourMix mix{.offset = 1 << (mix_bits - 1)};
  for (size_t index = 0; index < weights.size(); ++index) {
    mix.weights.at(index) = static_cast<int32_t>(std::lround(std::ldexp(weights.at(index), mix_bits)));
    mix.offset -= mix.weights.at(index) * zeros.at(index);
    mix.can_overflow |= mix.weights.at(index) != 0 && zeros.at(index) != 0;
  }
  return mix;
}

std::vector<ColourMix> yuv_mixes(bool has_video_range, int64_t channels) {
  const double y = has_video_range ? 255.0 / 219 : 1, chroma = has_video_range ? 255.0 / 224 : 1;
  const Components zeros = {has_video_range ? 16 : 0, 128, 128};
  if (channels == 1) return {mix_of({y, 0, 0}, zeros)};
  const double red = 2 * (1 - luma[0]) * chroma, blue = 2 * (1 - luma[2]) * chroma;
  return {mix_of({y, 0, red}, zeros), mix_of({y, -blue * luma[2] / luma[1], -red * luma[0] / luma[1]}, zeros),
          mix_of({y, blue, 0}, zeros)};
}

std::vector<ColourMix> rgb_mixes(Format format, int64_t channels) {
  if (format == Format::gray) return std::vector(channels, mix_of({1, 0, 0}));
  const bool is_packed = pixel_bytes(format) == 2;
  const double ends = is_packed ? 255.0 / 31 : 1, green = is_packed ? 255.0 / 63 : 1;
  if (channels == 1) return {mix_of({luma[0] * ends, luma[1] * green, luma[2] * ends})};
  return {mix_of({ends, 0, 0}), mix_of({0, green, 0}), mix_of({0, 0, ends})};
}

void check_crop(ConvertImage::Crop crop, int64_t extent) {
  if (extent > most_image_extent)
    fail(Fault::unsupported, "a side of its frame has more than {} pixels", most_image_extent);
  if (crop.first < 0 || crop.size < 1 || crop.size > extent - crop.first)
    fail(Fault::invalid, "it crops {} pixels from {} on, of {}", crop.size, crop.first, extent);
}

}  // namespace

int pixel_bytes(Format format) {
  return format == Format::gray ? 1 : format == Format::rgb888 || format == Format::bgr888 ? 3 : 2;
}

bool is_yuv(Format format) { return format == Format::yuyv || format == Format::uyvy; }

std::vector<ColourMix> colour_mixes(const ConvertImage& op, int64_t channels) {
  std::vector<ColourMix> mixes =
      is_yuv(op.format) ? yuv_mixes(op.has_video_range, channels) : rgb_mixes(op.format, channels);
  if (op.puts_blue_first) std::ranges::reverse(mixes);
  return mixes;
}

// The centre of output pixel i lies at (i + 1/2) * crop.size / count, where the crop's pixels are 1 wide.
std::vector<ImageTap> image_taps(Resize::Kind kind, ConvertImage::Crop crop, int64_t count) {
  constexpr int64_t whole = 1 << share_bits;
  std::vector<ImageTap> taps;
  for (int64_t index = 0; index < count; ++index) {
    const int64_t centre = (2 * index + 1) * crop.size;  // in units of 1 / (2 * count)
    const int64_t position = kind == Resize::Kind::nearest
                                 ? centre / (2 * count) * whole
                                 : std::clamp<int64_t>(floor_div((centre - count) * whole + count, 2 * count),
                                                       0, (crop.size - 1) * whole);
    taps.push_back({static_cast<int32_t>(crop.first + position / whole),
                    static_cast<int32_t>(crop.first + ceil_div(position, whole)),
                    static_cast<int32_t>(position % whole)});
  }
  return taps;
}

ConvertImage with_middle_crop(ConvertImage op, const Shape& frame, const Shape& output) {
  const auto middle = [&](int axis, int other) {
    const int64_t size = std::clamp<int64_t>(
        (2 * frame[other] * output[axis] + output[other]) / (2 * output[other]), 1, frame[axis]);
    return ConvertImage::Crop{static_cast<int>((frame[axis] - size) / 2), static_cast<int>(size)};
  };
  op.rows = middle(1, 2);
  op.columns = middle(2, 1);
  return op;
}

Bytes levels_of(const ConvertImage& op, const Bytes& pixels, const Shape& frame, const Shape& output) {
  const std::vector<ColourMix> mixes = colour_mixes(op, output[3]);
  const std::vector<ImageTap> rows = image_taps(op.kind, op.rows, output[1]);
  const std::vector<ImageTap> columns = image_taps(op.kind, op.columns, output[2]);
  const auto level_at = [&](int64_t y, int64_t x, const ColourMix& mix) {
    const Components components = components_of(op.format, &pixels[y * frame[2] * frame[3]], x);
    int64_t sum = mix.offset;
    for (size_t index = 0; index < components.size(); ++index)
      sum += int64_t{mix.weights.at(index)} * components.at(index);
    return std::clamp<int64_t>(sum >> mix_bits, 0, image_levels - 1);
  };
  const auto blend = [](const ImageTap& tap, const auto& value_at) {
    return value_at(tap.low) * ((1 << share_bits) - tap.share) + value_at(tap.high) * tap.share;
  };
  return ops::Image(Tensor{.shape = output}).generate([&](int64_t, int64_t y, int64_t x, int64_t channel) {
    const int64_t sum = blend(rows[y], [&](int64_t in_y) {
      return blend(columns[x], [&](int64_t in_x) { return level_at(in_y, in_x, mixes[channel]); });
    });
    return static_cast<uint8_t>((sum + (1 << (2 * share_bits - 1))) >> (2 * share_bits));
  });
}

namespace ops {

void check(const ConvertImage& op, const Graph& graph, const Node& node) {
  expect_inputs(node, 2, 2);
  expect_images(graph, node);
  const Tensor &table = graph.input(node, 1), &output = graph.output(node);
  const Image in(graph.input(node)), out(output);
  if (graph.input(node).type != DType::uint8) refuse_type(graph.input(node));
  if (in.batches != 1 || in.channels != pixel_bytes(op.format) || (is_yuv(op.format) && in.columns % 2 != 0))
    fail(Fault::invalid, "{} is no frame in its format", to_text(graph.input(node).shape));
  check_crop(op.rows, in.rows);
  check_crop(op.columns, in.columns);
  if (out.channels != 1 && out.channels != 3) fail(Fault::invalid, "it makes {} channels", out.channels);
  expect_same_type(table, output);
  if (!table.constant ||
      (table.shape != Shape{1, image_levels} && table.shape != Shape{out.channels, image_levels}))
    fail(Fault::invalid, "its table is no constant with a value for each level");
}

Bytes compute(const ConvertImage& op, const Graph& graph, const Node& node, Inputs inputs) {
  const Tensor& output = graph.output(node);
  const int64_t size = element_bytes(output.type), tables = graph.input(node, 1).shape[0];
  const Bytes levels = levels_of(op, *inputs[0], graph.input(node).shape, output.shape);
  Bytes bytes;
  for (int64_t index = 0; index < std::ssize(levels); ++index) {
    const auto entry = inputs[1]->begin() + (index % tables * image_levels + levels[index]) * size;
    bytes.insert(bytes.end(), entry, entry + size);
  }
  return bytes;
}

}  // namespace ops
}  // namespace snugc
