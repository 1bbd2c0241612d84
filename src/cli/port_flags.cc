#include <algorithm>
#include <cmath>
#include <sstream>

#include "base/error.h"
#include "base/numbers.h"
#include "base/text.h"
#include "cli/model_flags.h"
#include "ops/image.h"

namespace snugc {
namespace {

using Format = ConvertImage::Format;

struct NamedFormat {
  const char* name;
  Format format;
  bool has_video_range = false;
};

constexpr NamedFormat formats[] = {{"gray", Format::gray},
                                   {"rgb888", Format::rgb888},
                                   {"bgr888", Format::bgr888},
                                   {"rgb565", Format::rgb565},
                                   {"rgb565be", Format::rgb565_big_endian},
                                   {"yuv422", Format::yuyv},
                                   {"uyvy", Format::uyvy},
                                   {"yuv422-video", Format::yuyv, true},
                                   {"uyvy-video", Format::uyvy, true}};

std::string format_names() {
  std::vector<std::string> names;
  for (const NamedFormat& each : formats) names.emplace_back(each.name);
  return join(names, ", ");
}

void take_sensor(ImageOptions& image, const std::string& argument) {
  const std::string text = to_lower(argument);
  const size_t colon = text.find(':'), cross = text.find('x', colon);
  const auto* named = std::ranges::find(formats, text.substr(0, colon), &NamedFormat::name);
  if (cross == std::string::npos || named == std::end(formats)) {
    fail(Fault::invalid, "--image takes FORMAT:WxH, as in rgb565:320x240, not '{}'; the formats are {}",
         printable(argument), format_names());
  }
  const auto side = [](const std::string& digits) {
    const double pixels = parse_number("a side of --image", digits, most_image_extent);
    if (pixels < 2 || pixels != std::floor(pixels))
      fail(Fault::invalid, "a side of --image is a whole number of at least 2 pixels, not {}", pixels);
    return static_cast<int>(pixels);
  };
  image.conversion.format = named->format;
  image.conversion.has_video_range = named->has_video_range;
  image.width = side(text.substr(colon + 1, cross - colon - 1));
  image.height = side(text.substr(cross + 1));
  if (is_yuv(named->format) && image.width % 2 != 0)
    fail(Fault::invalid, "--image: {} has its pixels in pairs, so its width must be even", named->name);
}

std::vector<float> levels_in(const std::string& flag, const std::string& text) {
  constexpr double most_levels = 65536;
  std::vector<float> numbers;
  std::istringstream parts(text + ',');
  for (std::string part; std::getline(parts, part, ',');)
    numbers.push_back(static_cast<float>(parse_number(flag, std::string(trimmed(part)), most_levels)));
  if (numbers.size() != 1 && numbers.size() != 3)
    fail(Fault::invalid, "{} takes one number, or one for each of three channels", flag);
  return numbers;
}

void take_deviations(ImageOptions& image, const std::string& text) {
  image.deviations = levels_in("--image-std", text);
  if (std::ranges::min(image.deviations) < 1)
    fail(Fault::invalid,
         "--image-std is at least 1. It and --image-mean count levels from 0 to 255, so multiply "
         "torchvision's by 255");
}

// With or without a unit.
double parse_hertz(const std::string& flag, const std::string& argument, double least_hz) {
  constexpr double most_hz = 1e12;
  const std::string text = to_lower(argument);
  std::string_view digits = text;
  const double unit_hz = take_hertz(digits).value_or(1);
  const double hz = unit_hz * parse_number(flag, std::string(trimmed(digits)), most_hz / unit_hz);
  if (hz < least_hz)
    fail(Fault::invalid, "{} is at least {} Hz, not {}; it takes kHz, MHz and GHz too", flag, least_hz, hz);
  return hz;
}

Flag type_flag(const std::string& side, std::optional<DType>& type) {
  return {
      "--" + side + "-type",
      "TYPE",
      fmt::format("int8, uint8 or int16: the {}s of a quantised model, with no conversion of floats", side),
      [&type](const std::string& name) {
        type = name == "int8" ? DType::int8 : name == "uint8" ? DType::uint8 : DType::int16;
      },
      {"int8", "uint8", "int16"}};
}

Flags image_details(ImageOptions& image) {
  Flags flags = {
      {"--image-fit",
       "HOW",
       "crop: the middle of the frame, in the model's proportions (default); stretch: all of it",
       [&](const std::string& how) { image.stretches = how == "stretch"; },
       {"crop", "stretch"}},
      {"--image-resize",
       "HOW",
       "nearest (default) or bilinear",
       [&](const std::string& how) {
         image.conversion.kind = how == "nearest" ? Resize::Kind::nearest : Resize::Kind::bilinear;
       },
       {"nearest", "bilinear"}},
      {"--image-channels",
       "ORDER",
       "The order that the model takes: rgb (default) or bgr",
       [&](const std::string& order) { image.conversion.puts_blue_first = order == "bgr"; },
       {"rgb", "bgr"}},
      {"--image-mean", "LEVELS", "The model takes (level - mean) / std. One number, or three with commas",
       [&](const std::string& text) { image.means = levels_in("--image-mean", text); }},
      {"--image-std", "LEVELS", "Likewise; 255 gives 0 to 1",
       [&](const std::string& text) { take_deviations(image, text); }}};
  for (Flag& flag : flags) {
    flag.take = [&image, name = flag.names, take = flag.take](const std::string& value) {
      image.detail_flag = name;
      take(value);
    };
  }
  return flags;
}

}  // namespace

Flags port_flags(ModelArguments& model) {
  constexpr double least_clock_hz = 1000, most_headroom_percent = 10000;
  PortOptions& ports = model.import.ports;
  LowerOptions& lowering = model.options.lowering;
  Flags flags =
      Flags{type_flag("input", ports.input_type),
            type_flag("output", ports.output_type),
            {"--input-layout",
             "LAYOUT",
             "nhwc: images and signals come with their channels last",
             set(ports.has_channels_last),
             {"nhwc"}},
            {"--stream-output", "", "Hand over outputs row by row, through a callback",
             set(lowering.stream_outputs)},
            {"--image", "FORMAT:WxH", "Take a camera's lines, as in rgb565:320x240: " + format_names(),
             [&](const std::string& text) { take_sensor(ports.image, text); }}} +
      image_details(ports.image) +
      Flags{{"--line-rate", "HZ", "The input's rows come so many times a second, and do not wait",
             [&](const std::string& text) { lowering.line_rate_hz = parse_hertz("--line-rate", text, 1); }},
            {"--clock", "HZ", "The CPU's clock, as in 64MHz, in place of the target's",
             [&](const std::string& text) { model.clock_hz = parse_hertz("--clock", text, least_clock_hz); }},
            {"--headroom", "PERCENT",
             "With --line-rate, steps may take this much longer than estimated (default: 25)",
             [&](const std::string& text) {
               lowering.headroom_percent =
                   std::llround(parse_number("--headroom", text, most_headroom_percent));
             }}};
  for (Flag& flag : flags) flag.group = "Ports";
  return flags;
}

}  // namespace snugc
