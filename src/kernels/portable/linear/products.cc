// Packs the weights of the kernels that sum products, and estimates their instructions on a Cortex-M4.
#include <array>
#include <cstring>

#include "base/error.h"
#include "base/integers.h"
#include "base/text.h"
#include "kernels/filters.h"
#include "kernels/matmul.h"
#include "kernels/parameters.h"
#include "kernels/portable/floats/floats.h"
#include "kernels/portable/linear/linear.h"
#include "kernels/portable/portable.h"
#include "ops/gather.h"
#include "ops/windows.h"

namespace snugc::portable {
namespace {

constexpr int depthwise_block_vectors = 4;
constexpr int most_stretches = 9;
constexpr int64_t cached_bytes = 128 << 10;  // packed at a time

// What runtime/linear/NAME.h defines.
struct Form {
  const char* name;
  int pixels, vectors, lanes;
  int value_bytes, weight_bytes, record_bytes;
  int product_instructions, weight_instructions, finish_instructions;  // each for one vector

  int panel() const { return vectors * lanes; }
  // For one weight of each channel of a panel.
  int64_t step_instructions(int64_t tile_pixels) const {
    return 3 + vectors * weight_instructions + tile_pixels * (1 + vectors * product_instructions);
  }
};

Form form_of(Arithmetic arithmetic) {
  switch (arithmetic) {
    case Arithmetic::float32: return {"f32x4", 4, 4, 1, 4, 4, 4, 2, 1, 14};
    case Arithmetic::hybrid: return {"hybrid", 4, 4, 1, 4, 1, 8, 2, 3, 16};
    case Arithmetic::int8:
    case Arithmetic::int8_offset: return {"s8_offset", 2, 4, 1, 1, 1, 16, 2, 4, 36};
    case Arithmetic::int16: return {"s16x8", 2, 4, 1, 2, 1, 12, 1, 1, 36};
    case Arithmetic::int16_wide: return {"s16x8_wide", 2, 2, 1, 2, 1, 16, 1, 2, 44};
    case Arithmetic::int16_int16: return {"s16x16", 2, 2, 1, 2, 2, 16, 1, 2, 44};
  }
  fail_invariant("an arithmetic is known");
}

void write_record(const Products& products, int64_t channel, std::span<uint8_t> out) {
  const auto write = [&](const auto& record) { std::memcpy(out.data(), &record, out.size()); };
  if (products.arithmetic == Arithmetic::hybrid) {
    const float bias = products.float_bias.empty() ? 0 : products.float_bias.elements<float>(channel, 1)[0];
    return write(std::array{bias, products.weight_quantization.scale(channel)});
  }
  const int64_t bias = products.bias[channel];
  const Multiplier multiplier = products.multipliers[channel];
  if (products.sum_bytes() > word_bytes) {
    const WideMultiplier wide = to_wide(multiplier);
    return write(
        std::array{static_cast<int32_t>(bias), static_cast<int32_t>(bias >> 32), wide.fraction, wide.shift});
  }
  write(std::array{static_cast<int32_t>(bias), multiplier.fraction, multiplier.exponent,
                   products.weight_quantization.zero(channel)});
}

Constant records_of(const Products& products, const Form& form, int64_t count) {
  if (products.arithmetic == Arithmetic::float32) {
    return products.float_bias.empty() ? filled_constant(count * form.record_bytes)
                                       : in_words(products.float_bias, word_bytes);
  }
  const auto write = [products](int64_t channel, std::span<uint8_t> out) {
    write_record(products, channel, out);
  };
  return in_words(piecewise_constant("records", count, form.record_bytes, write), word_bytes);
}

Parameter rule_of(const Products& products) {
  if (products.has_float_sums()) return range_parameter(products.range);
  if (products.arithmetic == Arithmetic::int16_int16) return range_parameter(products.clamp);
  if (const int32_t zero_point = products.output_zero_point; products.value_bytes() > 1) {
    return Fields{
        {"in_zero_point", learned(products.input_zero_point)},
        {"out_zero_point", learned(zero_point)},
        {"range", range_parameter(Clamp{products.clamp.min - zero_point, products.clamp.max - zero_point})}};
  }
  return Fields{{"in_zero_point", learned(products.input_zero_point)},
                {"limits", limits_parameter(products.output_zero_point, products.clamp)}};
}

Kernel kernel_of(const Form& form, const std::string& file, const std::string& function, Fields parameters,
                 const Products& products, Constant weights,
                 const std::function<int64_t(CallShape)>& instructions) {
  parameters.push_back({"rule", rule_of(products)});
  return {.name = fmt::format("{} {}", form.name, function),
          .function = fmt::format("snug_{}_{}", form.name, function),
          .parameters = std::move(parameters),
          .source = instance_of("f32x4", file, form.name),
          .weights = std::move(weights),
          .work = [instructions](CallShape call) { return Work{instructions(call)}; }};
}

// A group's output channels, in panels of one width. They are as narrow as they can be, to waste little
// flash.
struct Panels {
  int64_t group_outputs, per_group, width, depth;
};

Panels panels_of(const ConvLayer& layer, const Form& form) {
  const int64_t outputs = layer.output.channels / layer.groups, count = ceil_div(outputs, form.panel());
  return {outputs, count, ceil_div(outputs, count),
          int64_t{layer.window.y.size} * layer.window.x.size * (layer.input.channels / layer.groups)};
}

// Some steps along the depth of a panel, which has `lanes` channels from `first` on.
std::vector<uint8_t> panel_steps(const ConvLayer& layer, int64_t weight_bytes, int64_t first, int64_t lanes,
                                 int64_t width, Range steps) {
  const int64_t step_bytes = width * weight_bytes;
  std::vector<uint8_t> bytes(steps.size() * step_bytes);
  if (layer.kind == ConvLayer::Kind::depthwise) {
    for (int64_t step = 0; step < steps.size(); ++step) {
      layer.weights.read(((steps.first + step) * layer.output.channels + first) * weight_bytes,
                         std::span(bytes).subspan(step * step_bytes, lanes * weight_bytes));
    }
    return bytes;
  }
  std::vector<uint8_t> filter(steps.size() * weight_bytes);
  for (int64_t lane = 0; lane < lanes; ++lane) {
    layer.weights.read(((first + lane) * filter_depth(layer) + steps.first) * weight_bytes, filter);
    copy_strided(weight_bytes, steps.size(), {filter.data(), 1}, {&bytes[lane * weight_bytes], width});
  }
  return bytes;
}

// The records, the panels, and room for the loads of spare lanes.
Constant packed(const ConvLayer& layer, const Form& form, const Panels& panels) {
  const bool has_spare_lanes = panels.group_outputs % form.panel() != 0;
  return joined_constant({records_of(layer, form, layer.output.channels),
                          packed_panels(layer, {panels.group_outputs, panels.width, form.weight_bytes, true}),
                          filled_constant(has_spare_lanes ? int64_t{form.panel()} * form.record_bytes : 0)});
}

Kernel conv_kernel(const ConvLayer& layer, const Form& form) {
  const WindowAxis &y = layer.window.y, &x = layer.window.x;
  const Panels panels = panels_of(layer, form);
  const bool transposed = layer.kind == ConvLayer::Kind::transposed;
  const bool joins = !transposed && layer.groups == 1 && x.dilation == 1 && x.size <= layer.input.width;
  const int64_t pixel_bytes = int64_t{layer.input.channels} * form.value_bytes;
  int64_t zeros_bytes = 0;
  if (transposed || reaches_outside(x, layer.input.width, layer.output.width)) zeros_bytes = pixel_bytes;
  if (reaches_outside(y, layer.input.height, layer.output.height))
    zeros_bytes = pixel_bytes * (joins ? x.size : 1);
  zeros_bytes = round_up(zeros_bytes, word_bytes);
  const int pixel_step = !transposed ? 1 : layer.output.width > 1 ? x.stride : y.stride;

  const int64_t used_share = transposed ? int64_t{y.stride} * x.stride : 1;
  const int64_t listed = joins ? y.size : int64_t{y.size} * x.size, stretches = ceil_div(listed, used_share);
  const int64_t panel_count = layer.groups * panels.per_group;
  const auto tile_instructions = [&](int64_t pixels) {
    const int64_t listing = 50 + pixels * (20 + 25 * int64_t{y.size} + 18 * listed);
    return 60 + listing * (stretches > most_stretches ? panel_count : 1) +
           panel_count * (40 + stretches * (14 + 5 * pixels) +
                          panels.depth * form.step_instructions(pixels) / used_share +
                          pixels * form.vectors * (1 + form.finish_instructions));
  };
  const auto instructions = [tile = form.pixels, whole = tile_instructions(form.pixels),
                             single = tile_instructions(1), pixel_step,
                             width = layer.output.width](CallShape call) {
    const int64_t phases = std::min<int64_t>(pixel_step, call.rows * width);
    const int64_t pixels = ceil_div(call.rows * width, phases), rest = pixels % tile;
    return 40 + phases * (pixels / tile * whole + (2 * rest > tile ? whole : rest * single));
  };
  return kernel_of(form, "conv", "conv",
                   {{"tiling", Fields{{"window", window_parameter(layer)},
                                      {"transposed", transposed},
                                      {"pixel_bytes", pixel_bytes},
                                      {"joins", joins}}},
                    {"groups", layer.groups},
                    {"group_inputs", layer.input.channels / layer.groups},
                    {"group_outputs", panels.group_outputs},
                    {"panel_width", panels.width},
                    {"pixel_step", pixel_step},
                    {"records", zeros_bytes}},
                   layer,
                   joined_constant({padding_constant(layer, zeros_bytes), packed(layer, form, panels)}),
                   instructions);
}

Kernel depthwise_kernel(const ConvLayer& layer, const Form& form) {
  const int64_t channels = layer.output.channels, rows = layer.window.y.size,
                taps = rows * layer.window.x.size;
  const int64_t vectors = ceil_div(channels, form.lanes);
  const int64_t blocks = vectors / depthwise_block_vectors + vectors % depthwise_block_vectors;
  const int64_t pixel_instructions =
      40 + blocks * (25 + 14 * rows + 4 * taps) +
      vectors *
          (taps * (1 + form.weight_instructions + form.product_instructions) + form.finish_instructions);
  return kernel_of(
      form, "depthwise", "depthwise", {{"window", window_parameter(layer)}, {"channels", channels}}, layer,
      joined_constant({records_of(layer, form, channels), in_words(layer.weights, form.weight_bytes),
                       filled_constant((vectors * form.lanes - channels) * form.weight_bytes)}),
      [row_instructions = 40 + 25 * rows + layer.output.width * pixel_instructions](CallShape call) {
        return 30 + call.rows * row_instructions;
      });
}

}  // namespace

// One panel of a dense layer can take many megabytes, so a read packs only the steps that it asks for.
Constant packed_panels(const ConvLayer& layer, const PanelLayout& layout) {
  const int64_t outputs = layout.group_outputs, groups = layer.output.channels / outputs,
                depth = filter_depth(layer);
  const int64_t lane_bytes = depth * layout.weight_bytes, panel_bytes = layout.width * lane_bytes;
  const int64_t group_bytes = (layout.pads_last ? round_up(outputs, layout.width) : outputs) * lane_bytes;
  const auto read = [=](int64_t offset, std::span<uint8_t> out) {
    while (!out.empty()) {
      const int64_t within = offset % group_bytes / panel_bytes * layout.width,
                    start = offset % group_bytes % panel_bytes;
      const int64_t lanes = std::min(layout.width, outputs - within),
                    width = layout.pads_last ? layout.width : lanes;
      const int64_t step_bytes = width * layout.weight_bytes;
      const int64_t taken = std::min<int64_t>({width * lane_bytes - start, std::ssize(out), cached_bytes});
      const std::vector<uint8_t> bytes =
          panel_steps(layer, layout.weight_bytes, offset / group_bytes * outputs + within, lanes, width,
                      {start / step_bytes, ceil_div(start + taken, step_bytes)});
      std::copy_n(&bytes[start % step_bytes], taken, out.begin());
      out = out.subspan(taken);
      offset += taken;
    }
  };
  Constant all =
      in_words({fmt::format("panels({})", layer.weights.description()), groups * group_bytes, read},
               layout.weight_bytes);
  if (groups > 1 || layer.kind == ConvLayer::Kind::depthwise) return all;

  // A matrix that the importer transposed has the lanes of its full panels side by side in the file.
  const StridedView full{{outputs / layout.width, depth, layout.width}, {layout.width * depth, 1, depth}};
  const std::optional<Constant> direct =
      regathered(all.description(), layer.weights, full, layout.weight_bytes);
  if (!direct) return all;
  return joined_constant({in_words(*direct, layout.weight_bytes),
                          part_of(all, direct->size_bytes(), all.size_bytes() - direct->size_bytes())});
}

Kernel linear_kernel(const ConvLayer& layer) {
  const Form form = form_of(layer.arithmetic);
  const bool one_to_one = layer.kind == ConvLayer::Kind::depthwise && layer.groups == layer.output.channels;
  return one_to_one ? depthwise_kernel(layer, form) : conv_kernel(layer, form);
}

Kernel linear_kernel(const DenseRowsLayer& layer) {
  const ConvLayer& dense = layer.dense;
  const Form form = form_of(dense.arithmetic);
  const Panels panels = panels_of(dense, form);
  const Fields fields = {{"rows", layer.rows},
                         {"row_depth", panels.depth / layer.rows},
                         {"outputs", dense.output.channels},
                         {"panel_width", panels.width},
                         {"sum_bytes", dense.sum_bytes()}};
  if (layer.phase == Phase::finish) {
    return kernel_of(
        form, "dense_rows", "dense_sums", fields, dense, records_of(dense, form, dense.output.channels),
        [all = 30 + panels.per_group * (70 + form.vectors * form.finish_instructions)](CallShape) {
          return all;
        });
  }
  return kernel_of(form, "dense_rows", "dense_rows", fields, dense, packed(dense, form, panels),
                   [panels, row = 30 + panels.depth / layer.rows * form.step_instructions(1)](
                       CallShape call) { return 30 + panels.per_group * (90 + call.rows * row); });
}

Kernels kernels_for(const MatMulLayer& layer, const KernelLookup& lookup) {
  if (Kernels floats = float_kernels(layer, lookup); !floats.empty()) return floats;
  if (is_plain_int8(layer)) return {plain_matmul_kernel(layer)};
  const Form form = form_of(layer.arithmetic);
  const int64_t columns = layer.columns;
  const bool alike = !layer.bias_name && layer.weight_quantization.scales.size() <= 1;
  const int64_t row_instructions =
      120 + ceil_div(columns, form.vectors) * (30 + layer.depth * (form.step_instructions(1) + form.vectors) +
                                               int64_t{form.vectors} * form.finish_instructions);
  return {kernel_of(form, "matmul", "matmul",
                    {{"first_rows", walk_parameter(layer.first_rows, 0)},
                     {"second_rows", walk_parameter(layer.second_rows, 0)},
                     {"depth", layer.depth},
                     {"columns", columns},
                     {"first_depth_step", layer.first_depth_step},
                     {"second_depth_step", layer.transposes_second ? 1 : columns},
                     {"second_column_step", layer.transposes_second ? layer.depth : 1},
                     {"record_step", !alike}},
                    layer, records_of(layer, form, alike ? 1 : columns),
                    [row_instructions](CallShape call) { return 30 + call.rows * row_instructions; })};
}

}  // namespace snugc::portable
