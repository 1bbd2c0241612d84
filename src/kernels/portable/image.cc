// The kernel of a ConvertImage, written for its format, its channels and its way of resizing.
//
// Weights: the table; then a tap for each output row, and one for each column. A tap is the 16-bit number of
// a line, or offset of a pixel in one. A bilinear tap has two, and the share of the second.
#include "ops/image.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "kernels/portable/portable.h"

namespace snugc::portable {
namespace {

using Format = ConvertImage::Format;

struct Reading {
  const char* name;
  const char* preamble;
  std::array<const char*, 3> components;
  int64_t instructions;  // of the preamble
};

Reading reading_of(Format format) {
  constexpr std::array fields = {"(word >> 11)", "(word >> 5 & 63)", "(word & 31)"};
  switch (format) {
    case Format::gray: return {"gray", "", {"pixel[0]"}, 0};
    case Format::rgb888: return {"rgb888", "", {"pixel[0]", "pixel[1]", "pixel[2]"}, 1};
    case Format::bgr888: return {"bgr888", "", {"pixel[2]", "pixel[1]", "pixel[0]"}, 1};
    case Format::rgb565: return {"rgb565", "const int32_t word = pixel[0] | pixel[1] << 8;", fields, 1};
    case Format::rgb565_big_endian:
      return {"rgb565be", "const int32_t word = pixel[0] << 8 | pixel[1];", fields, 3};
    case Format::yuyv: return {"yuyv", "", {"pixel[0]", "line[(at & ~3u) + 1]", "line[at | 3]"}, 1};
    case Format::uyvy: return {"uyvy", "", {"pixel[1]", "line[at & ~3u]", "line[at | 2]"}, 1};
  }
  fail_invariant("every format can be read");
}

struct Code {
  std::string text;
  int64_t instructions = 0;
};

Code level_statement(const Reading& reading, const ColourMix& mix, size_t channel) {
  std::string sum;
  int64_t terms = 0;
  for (size_t index = 0; index < mix.weights.size(); ++index) {
    const int32_t weight = mix.weights.at(index);
    if (weight == 0) continue;
    if (weight == 1 << mix_bits && !mix.can_overflow)
      return {fmt::format("  levels[{}] = {};\n", channel, reading.components.at(index)), 1};
    append(sum, "{}{} * {}",
           terms++ == 0 ? ""
           : weight < 0 ? " - "
                        : " + ",
           std::abs(weight), reading.components.at(index));
  }
  append(sum, " {} {}", mix.offset < 0 ? '-' : '+', std::abs(mix.offset));
  if (mix.can_overflow)
    return {fmt::format("  levels[{}] = snug_image_clamp({});\n", channel, sum), 2 * terms + 3};
  return {fmt::format("  levels[{}] = ({}) >> {};\n", channel, sum, mix_bits), 2 * terms + 1};
}

Code pixel_function(const Reading& reading, const std::vector<ColourMix>& mixes) {
  Code code{.instructions = reading.instructions};
  if (std::ranges::any_of(mixes, &ColourMix::can_overflow)) {
    append(code.text,
           "static inline int32_t snug_image_clamp(int32_t sum) {{\n"
           "  const int32_t level = sum >> {};\n  return level < 0 ? 0 : level > 255 ? 255 : level;\n}}\n\n",
           mix_bits);
  }
  code.text +=
      "static inline void snug_image_levels(const uint8_t *line, const uint8_t *tap, int32_t *levels) {\n"
      "  const uint32_t at = (uint32_t)snug_image_number(tap);\n  const uint8_t *pixel = line + at;\n";
  if (*reading.preamble != '\0') append(code.text, "  {}\n", reading.preamble);
  for (size_t channel = 0; channel < mixes.size(); ++channel) {
    const Code statement = level_statement(reading, mixes[channel], channel);
    code.text += statement.text;
    code.instructions += statement.instructions;
  }
  code.text += "}\n";
  return code;
}

constexpr const char* number_function =
    "static inline int32_t snug_image_number(const uint8_t *bytes) { return bytes[0] | bytes[1] << 8; }\n\n";

constexpr const char* nearest_row =
    R"(    const uint8_t *line = (const uint8_t *)snug_row(call, 0, snug_image_number(rows + 2 * row));
    for (const uint8_t *tap = columns; tap != end; tap += 2) {{
      int32_t levels[{0}];
      snug_image_levels(line, tap, levels);
)";

constexpr const char* bilinear_row =
    R"(    const uint8_t *upper = (const uint8_t *)snug_row(call, 0, snug_image_number(rows + 6 * row));
    const uint8_t *lower = (const uint8_t *)snug_row(call, 0, snug_image_number(rows + 6 * row + 2));
    const int32_t down = snug_image_number(rows + 6 * row + 4);
    for (const uint8_t *tap = columns; tap != end; tap += 6) {{
      const int32_t right = snug_image_number(tap + 4);
      int32_t a[{0}], b[{0}], c[{0}], d[{0}], levels[{0}];
      snug_image_levels(upper, tap, a);
      snug_image_levels(upper, tap + 2, b);
      snug_image_levels(lower, tap, c);
      snug_image_levels(lower, tap + 2, d);
)";

std::string blend_function() {
  return fmt::format(R"(
static inline int32_t snug_image_blend(int32_t low, int32_t high, int32_t share) {{
  return low * {} + (high - low) * share;
}}
)",
                     1 << share_bits);
}

std::string blend_statement(int64_t channel) {
  return fmt::format(
      "      levels[{0}] = (snug_image_blend(snug_image_blend(a[{0}], b[{0}], right), "
      "snug_image_blend(c[{0}], d[{0}], right), down) + {1}) >> {2};\n",
      channel, 1 << (2 * share_bits - 1), 2 * share_bits);
}

std::string loops(const Tensor& table, int64_t channels, bool blends) {
  const int64_t size = element_bytes(table.type), tap_bytes = blends ? 6 : 2;
  std::string code = fmt::format(R"(  const uint8_t *const table = call->weights, *const rows = table + {0};
  const uint8_t *const columns = rows + {1} * p->height, *const end = columns + {1} * p->width;
  uint8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {{
)",
                                 table.size_bytes(), tap_bytes);
  code += fmt::format(fmt::runtime(blends ? bilinear_row : nearest_row), channels);
  for (int64_t channel = 0; channel < channels; ++channel) {
    if (blends) code += blend_statement(channel);
    const int64_t first = channel % table.shape[0] * image_levels;
    const std::string entry =
        fmt::format("{}levels[{}]", first > 0 ? fmt::format("{} + ", first) : "", channel);
    code += size == 1 ? fmt::format("      *out++ = table[{}];\n", entry)
                      : fmt::format("      memcpy(out, table + {0} * ({1}), {0});\n      out += {0};\n", size,
                                    entry);
  }
  return code + "    }\n  }\n";
}

Constant taps_constant(const ConvertImage& op, const Shape& output) {
  std::vector<uint16_t> numbers;
  const auto add = [&](ConvertImage::Crop crop, int64_t count, int unit) {
    for (const ImageTap& tap : image_taps(op.kind, crop, count)) {
      numbers.push_back(static_cast<uint16_t>(tap.low * unit));
      if (op.kind == Resize::Kind::bilinear)
        numbers.insert(numbers.end(),
                       {static_cast<uint16_t>(tap.high * unit), static_cast<uint16_t>(tap.share)});
    }
  };
  add(op.rows, output[1], 1);
  add(op.columns, output[2], pixel_bytes(op.format));
  return owned_constant(numbers);
}

}  // namespace

Kernels kernels_for(const ImageLayer& layer, const KernelLookup& /*lookup*/) {
  const auto& op = layer.operation.op<ConvertImage>();
  const Graph& graph = *layer.operation.graph;
  const Tensor& table = graph.input(*layer.operation.node, 1);
  const Shape& output = graph.output(*layer.operation.node).shape;
  const int64_t channels = output[3];
  const bool blends = op.kind == Resize::Kind::bilinear;
  const Reading reading = reading_of(op.format);
  const Code pixel = pixel_function(reading, colour_mixes(op, channels));

  const std::string head = "void snug_image(const snug_image_params *p, const snug_call *call)";
  Source source{
      .name = "image",
      .declarations = fmt::format(
          "typedef struct {{\n  int32_t height, width; /* of the output */\n}} snug_image_params;\n\n{};\n",
          head),
      .definitions = fmt::format("{}{}{}\n{} {{\n{}}}\n", number_function, pixel.text,
                                 blends ? blend_function() : "", head, loops(table, channels, blends)),
      .needs = {calling_convention()},
      .structs = {{"snug_image_params", {"int32_t", "int32_t"}}},
      .local_types = std::vector<std::string>(blends ? 4 * channels : 0, "int32_t")};
  const int64_t pixel_instructions =
      blends ? 4 * pixel.instructions + 11 * channels + 6 : pixel.instructions + 2 * channels + 3;
  return {{.name = fmt::format("{} {}", reading.name, blends ? "bilinear" : "nearest"),
           .function = "snug_image",
           .parameters = {{"height", output[1]}, {"width", output[2]}},
           .source = std::make_shared<const Source>(std::move(source)),
           .weights = joined_constant({in_words(table), taps_constant(op, output)}),
           .work = work_by_rows({output[2] * pixel_instructions})}};
}

}  // namespace snugc::portable
