#include "run/image_files.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <memory>

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_ONLY_PNG
#define STBI_ONLY_JPEG
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#define STBI_NO_SIMD  // so that every machine gets the same pixels
#define STBI_FAILURE_USERMSG
// A damaged file may leave pixels unwritten, or break what stb asserts.
#define STBI_MALLOC(bytes) std::calloc(bytes, 1)
#define STBI_REALLOC std::realloc
#define STBI_FREE std::free
#define STBI_ASSERT(condition) static_cast<void>(0)
#include <stb/stb_image.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "ops/image.h"
#include "run/jpeg_tables.h"

namespace snugc {
namespace {

using Format = ConvertImage::Format;

struct Picture {
  Shape shape;
  Bytes rgb;
};

bool is_png(std::span<const uint8_t> file) { return as_text(file).starts_with("\x89PNG"); }

[[noreturn]] void refuse(std::string_view reason) {
  fail(Fault::invalid, "the picture is damaged, or of a rare kind ({})", printable(reason));
}

Picture decode(std::span<const uint8_t> file) {
  if (const auto fault = is_png(file) ? std::nullopt : jpeg_tables_fault(file)) refuse(*fault);
  constexpr int64_t most_pixels = 1 << 26;
  const int size = static_cast<int>(std::min<size_t>(file.size(), INT32_MAX));
  int width = 0, height = 0, channels = 0;
  if (stbi_info_from_memory(file.data(), size, &width, &height, &channels) != 0 &&
      int64_t{width} * height > most_pixels)
    fail(Fault::invalid, "it has more than {} pixels", with_commas(most_pixels));
  const std::unique_ptr<uint8_t, void (*)(void*)> pixels(
      stbi_load_from_memory(file.data(), size, &width, &height, &channels, 3), stbi_image_free);
  if (!pixels) refuse(stbi_failure_reason() ? stbi_failure_reason() : "no reason given");
  return {{1, height, width, 3}, Bytes(pixels.get(), pixels.get() + int64_t{3} * width * height)};
}

uint8_t nearest_level(double level) {
  return static_cast<uint8_t>(std::lround(std::clamp(level, 0.0, 255.0)));
}

// Two pixels share the mean of their U and V.
Bytes as_yuv(const ConvertImage& op, const Bytes& rgb) {
  const double black = op.has_video_range ? 16 : 0, y_gain = op.has_video_range ? 219.0 / 255 : 1;
  const double chroma_gain = op.has_video_range ? 224.0 / 255 : 1;
  Bytes frame;
  for (auto pair = rgb.begin(); pair != rgb.end(); pair += 6) {
    const auto gray = [&](int at) {
      return luma[0] * pair[at] + luma[1] * pair[at + 1] + luma[2] * pair[at + 2];
    };
    const auto chroma = [&](int channel) {
      const double excess = (pair[channel] + pair[channel + 3] - gray(0) - gray(3)) / 2;
      return nearest_level(128 + chroma_gain * excess / (2 * (1 - luma.at(channel))));
    };
    for (const int pixel : {0, 1}) {
      const uint8_t y = nearest_level(black + y_gain * gray(3 * pixel)), other = chroma(pixel == 0 ? 2 : 0);
      frame.insert(frame.end(),
                   {op.format == Format::yuyv ? y : other, op.format == Format::yuyv ? other : y});
    }
  }
  return frame;
}

Bytes as_rgb565(bool is_big_endian, const Bytes& rgb) {
  Bytes frame;
  for (auto pixel = rgb.begin(); pixel != rgb.end(); pixel += 3) {
    const auto field = [&](int channel, int most) { return (pixel[channel] * most + 127) / 255; };
    const int word = field(0, 31) << 11 | field(1, 63) << 5 | field(2, 31);
    const auto low = static_cast<uint8_t>(word), high = static_cast<uint8_t>(word >> 8);
    frame.insert(frame.end(), {is_big_endian ? high : low, is_big_endian ? low : high});
  }
  return frame;
}

}  // namespace

bool is_image_file(std::span<const uint8_t> file) {
  return is_png(file) || as_text(file).starts_with("\xff\xd8\xff");
}

Array frame_from_image(std::span<const uint8_t> file, const Graph& graph, TensorId frame) {
  const auto reader = std::ranges::find_if(graph.nodes, [&](const Node& node) {
    return std::holds_alternative<ConvertImage>(node.op) && node.inputs[0] == frame;
  });
  if (reader == graph.nodes.end())
    fail(Fault::invalid, "a picture can only stand for the camera of --image, as in --image rgb888:320x240");
  const auto& op = std::get<ConvertImage>(reader->op);
  const Shape& shape = graph.tensors[frame].shape;
  const Picture picture = decode(file);

  const Shape fitted = {1, shape[1], shape[2], op.format == Format::gray ? 1 : 3};
  const ConvertImage fit{.format = Format::rgb888,
                         .kind = Resize::Kind::bilinear,
                         .puts_blue_first = op.format == Format::bgr888};
  Bytes bytes = levels_of(with_middle_crop(fit, picture.shape, fitted), picture.rgb, picture.shape, fitted);
  if (pixel_bytes(op.format) == 2)
    bytes = is_yuv(op.format) ? as_yuv(op, bytes) : as_rgb565(op.format == Format::rgb565_big_endian, bytes);
  return {.type = "uint8", .shape = shape, .bytes = std::move(bytes)};
}

}  // namespace snugc
