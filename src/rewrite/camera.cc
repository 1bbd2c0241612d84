#include "rewrite/camera.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "base/text.h"
#include "ops/elements.h"
#include "ops/image.h"
#include "ops/rewrite.h"
#include "rewrite/ports.h"

namespace snugc {
namespace {

struct Normalization {
  float mean = 0;
  float deviation = 1;

  float operator()(int level) const { return (static_cast<float>(level) - mean) / deviation; }
};

size_t image_input(const Graph& graph) {
  std::string others;
  for (size_t index = 0; index < graph.inputs.size(); ++index) {
    const Tensor& input = graph.tensors[graph.inputs[index]];
    const Shape& shape = input.shape;
    if (shape.size() == 4 && shape[0] == 1) {
      const int64_t channels = shape[has_channels_first(graph, graph.inputs[index]) ? 1 : 3];
      if (channels == 1 || channels == 3) return index;
    }
    append(others, "\n  input {} is {} '{}'", index, to_text(shape), printable(input.port_name()));
  }
  fail(Fault::invalid, "--image needs an input that is one image of 1 or 3 channels{}", others);
}

// Calibration leaves an input with the range of its training data, which tells the plain conventions apart.
std::optional<Normalization> evident_normalization(const Tensor& integers) {
  constexpr float most_error = 0.02F;  // of the whole range
  if (domain_of(integers) != Domain::quantized || element_bytes(integers.type) != 1) return std::nullopt;
  const Quantization& quantization = integers.quantization;
  const auto error_of = [&](const Normalization& usual) {
    const auto miss = [&](int level) {
      const int32_t steps = limits_of(integers.type).min + level - quantization.zero_point;
      return std::abs(static_cast<float>(steps) * quantization.scale() - usual(level));
    };
    return std::max(miss(0), miss(image_levels - 1)) * usual.deviation / image_levels;
  };
  const Normalization best = std::ranges::min(
      std::initializer_list<Normalization>{
          {0, 255}, {0, 256}, {127.5, 127.5}, {128, 128}, {127.5, 255}, {0, 1}, {128, 1}},
      {}, error_of);
  return error_of(best) <= most_error ? std::optional(best) : std::nullopt;
}

// One for all channels, or one for each.
std::vector<Normalization> given_normalizations(const ImageOptions& options, size_t channels) {
  const size_t count = std::max(options.means.size(), options.deviations.size());
  if (count > channels)
    fail(Fault::invalid, "the model takes gray, so --image-mean and --image-std take one number");
  const auto at = [](const std::vector<float>& numbers, size_t index, float usual) {
    return numbers.empty() ? usual : numbers[index % numbers.size()];
  };
  std::vector<Normalization> each(count);
  for (size_t index = 0; index < count; ++index)
    each[index] = {at(options.means, index, 0), at(options.deviations, index, 1)};
  return each;
}

Tensor converted(const Tensor& table, Convert op, const Tensor& like) {
  return fold_tensors(op, {table}, {table.name, like.type, table.shape, like.quantization});
}

// What a caller would have written to the input for each level. `integers` is what the model makes of that.
Tensor table_for(const Tensor& input, const Tensor& integers, const ImageOptions& options, size_t channels,
                 std::vector<std::string>& notes) {
  const std::string name = printable(input.port_name());
  std::vector<Normalization> each = given_normalizations(options, channels);
  if (input.type != DType::float32 && input.quantization.scales.size() != 1) {
    if (input.type != DType::uint8 || !input.quantization.scales.empty())
      fail(Fault::invalid, "--image cannot give '{}', which is {} without one scale", name,
           name_of(input.type));
    if (!each.empty())
      fail(Fault::invalid,
           "'{}' takes the levels from 0 to 255 as they are, with no --image-mean or --image-std", name);
    Bytes levels(image_levels);
    std::iota(levels.begin(), levels.end(), 0);
    return {"levels", DType::uint8, {1, image_levels}, {}, owned_constant(levels)};
  }
  if (each.empty()) {
    const std::optional<Normalization> evident =
        evident_normalization(input.type == DType::float32 ? integers : input);
    if (!evident) {
      fail(
          Fault::invalid,
          "'{}' does not show how its training images were scaled. It takes (level - mean) / std, for levels "
          "from 0 to 255; give those, as in\n"
          "  --image-mean 0 --image-std 255                                   for 0 to 1\n"
          "  --image-mean 127.5 --image-std 127.5                             for -1 to 1\n"
          "  --image-mean 123.675,116.28,103.53 --image-std 58.395,57.12,57.375  for torchvision's ImageNet",
          name);
    }
    each = {*evident};
    notes.push_back(fmt::format("From its range, '{}' is taken to want --image-mean {} --image-std {}.", name,
                                evident->mean, evident->deviation));
  }
  std::vector<float> reals;
  for (const Normalization& normalize : each) {
    for (int level = 0; level < image_levels; ++level) reals.push_back(normalize(level));
  }
  const Tensor table{"levels", DType::float32, {std::ssize(each), image_levels}, {}, owned_constant(reals)};
  return input.type == DType::float32 ? table : converted(table, {}, input);
}

}  // namespace

size_t add_camera(Graph& graph, const ImageOptions& options) {
  const size_t index = image_input(graph);
  if (has_channels_first(graph, graph.inputs[index])) put_channels_last(graph, index);
  const TensorId id = graph.inputs[index];
  const Tensor input = graph.tensors[id];
  const std::optional<PortConversion> conversion = input_conversion(graph, id);
  const Tensor integers = conversion ? graph.tensors[conversion->integers] : input;
  Tensor table = table_for(input, integers, options, input.shape[3], graph.notes);
  if (conversion) {
    table = converted(table, conversion->op, integers);
    drop_conversion(graph, id, *conversion);
  }

  ConvertImage op = options.conversion;
  const Shape frame = {1, options.height, options.width, pixel_bytes(op.format)};
  op.rows = {0, options.height};
  op.columns = {0, options.width};
  if (!options.stretches) op = with_middle_crop(op, frame, input.shape);
  put_before_input(graph, index, {.type = DType::uint8, .shape = frame}, op,
                   {graph.tensors.add(std::move(table))});
  return index;
}

}  // namespace snugc
