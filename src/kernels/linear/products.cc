// Packs the weights of the kernels that sum products, and estimates their instructions on a Cortex-M4.
#include <array>
#include <cstring>

#include "base/error.h"
#include "base/integers.h"
#include "base/text.h"
#include "kernels/linear/instances.h"
#include "kernels/linear/linear.h"
#include "kernels/portable/portable.h"
#include "ops/block_sum.h"
#include "ops/gather.h"
#include "ops/windows.h"

namespace snugc {
namespace {

constexpr int depthwise_block_vectors = 4;
constexpr int most_stretches = 9;
constexpr int64_t cached_bytes = 128 << 10;  // packed at a time

// What runtime/linear/NAME.h defines.
struct Form {
  const char* name;
  int pixels, vectors, lanes;
  int value_bytes, weight_bytes, record_bytes;
  int product_cycles, weight_cycles, finish_cycles;  // each for one vector

  int panel() const { return vectors * lanes; }
  // For one weight of each channel of a panel.
  int64_t step_cycles(int64_t tile_pixels) const {
    return 3 + vectors * weight_cycles + tile_pixels * (1 + vectors * product_cycles);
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

Form form_of(const LinearLayer& layer) {
  if (layer.products.arithmetic == Arithmetic::float32) {
    if (layer.float_lanes == 8) return {"f32x16", 4, 2, 8, 4, 4, 4, 1, 1, 8};
    if (layer.float_lanes == 4) return {"f32x8", 2, 2, 4, 4, 4, 4, 2, 1, 16};
  }
  return form_of(layer.products.arithmetic);
}

int64_t integer_bias(const Products& products, int64_t channel) {
  if (products.bias.empty()) return 0;
  switch (products.bias_type) {
    case DType::int16: return products.bias.elements<int16_t>(channel, 1)[0];
    case DType::int32: return products.bias.elements<int32_t>(channel, 1)[0];
    default: return products.bias.elements<int64_t>(channel, 1)[0];
  }
}

void write_record(const Products& products, int64_t channel, std::span<uint8_t> out) {
  const auto write = [&](const auto& record) { std::memcpy(out.data(), &record, out.size()); };
  if (products.arithmetic == Arithmetic::hybrid) {
    const float bias = products.bias.empty() ? 0 : products.bias.elements<float>(channel, 1)[0];
    return write(std::array{bias, products.weight_quantization.scale(channel)});
  }
  const int64_t bias = integer_bias(products, channel);
  const Multiplier multiplier = products.multipliers[channel];
  if (sum_bytes(products.arithmetic) > word_bytes) {
    const WideMultiplier wide = to_wide(multiplier);
    return write(
        std::array{static_cast<int32_t>(bias), static_cast<int32_t>(bias >> 32), wide.fraction, wide.shift});
  }
  write(std::array{static_cast<int32_t>(bias), multiplier.fraction, multiplier.exponent,
                   products.weight_quantization.zero(channel)});
}

Constant records_of(const Products& products, const Form& form, int64_t count) {
  if (products.arithmetic == Arithmetic::float32)
    return products.bias.empty() ? filled_constant(count * form.record_bytes) : products.bias;
  return piecewise_constant(
      "records", count, form.record_bytes,
      [products](int64_t channel, std::span<uint8_t> out) { write_record(products, channel, out); });
}

std::string rule_of(const Products& products) {
  const RealClamp& range = products.range;
  if (form_of(products.arithmetic).value_bytes > 1)
    return range_initializer(range, products.multipliers.empty());
  const Clamp clamp{static_cast<int32_t>(range.min), static_cast<int32_t>(range.max)};
  return braced({{"in_zero_point", products.input_zero_point},
                 {"limits", limits_initializer(products.output_zero_point, clamp)}});
}

Kernel kernel_of(const Form& form, const std::string& file, const std::string& function, Fields parameters,
                 const Products& products, Constant weights, std::function<int64_t(CallShape)> cycles) {
  parameters.emplace_back("rule", rule_of(products));
  return {.name = fmt::format("{} {}", form.name, function),
          .function = fmt::format("snug_{}_{}", form.name, function),
          .parameters = std::move(parameters),
          .source = instance_of("f32x4", file, form.name),
          .weights = std::move(weights),
          .cycles = std::move(cycles)};
}

// A group's output channels, in panels of one width. They are as narrow as they can be, to waste little
// flash.
struct Panels {
  int64_t group_outputs, per_group, width, depth;
};

Panels panels_of(const LinearLayer& layer, const Form& form) {
  const int64_t outputs = layer.output.channels / layer.groups, count = ceil_div(outputs, form.panel());
  return {outputs, count, ceil_div(outputs, count),
          int64_t{layer.window.y.size} * layer.window.x.size * (layer.input.channels / layer.groups)};
}

// Integers sum exactly, however many they are.
bool sums_in_blocks(const LinearLayer& layer, const Panels& panels) {
  return layer.products.multipliers.empty() && panels.depth > product_block_terms;
}

// Some steps along the depth of one panel.
std::vector<uint8_t> panel_steps(const LinearLayer& layer, const Panels& panels, int64_t weight_bytes,
                                 int64_t panel, Range steps) {
  const int64_t within = panel % panels.per_group * panels.width;
  const int64_t first = panel / panels.per_group * panels.group_outputs + within;
  const int64_t lanes = std::min(panels.width, panels.group_outputs - within),
                step_bytes = panels.width * weight_bytes;
  std::vector<uint8_t> bytes(steps.size() * step_bytes);
  if (layer.kind == LinearLayer::Kind::depthwise) {
    for (int64_t step = 0; step < steps.size(); ++step) {
      layer.weights.read(((steps.first + step) * layer.output.channels + first) * weight_bytes,
                         std::span(bytes).subspan(step * step_bytes, lanes * weight_bytes));
    }
    return bytes;
  }
  std::vector<uint8_t> filter(steps.size() * weight_bytes);
  for (int64_t lane = 0; lane < lanes; ++lane) {
    layer.weights.read(((first + lane) * panels.depth + steps.first) * weight_bytes, filter);
    copy_strided(weight_bytes, steps.size(), {filter.data(), 1}, {&bytes[lane * weight_bytes], panels.width});
  }
  return bytes;
}

// One panel of a dense layer can take many megabytes, so a read packs only the steps that it asks for.
Constant packed_panels(const LinearLayer& layer, const Form& form, const Panels& panels) {
  const int64_t step_bytes = panels.width * form.weight_bytes, panel_bytes = panels.depth * step_bytes;
  const auto read = [=](int64_t offset, std::span<uint8_t> out) {
    while (!out.empty()) {
      const int64_t start = offset % panel_bytes,
                    taken = std::min({panel_bytes - start, std::ssize(out), cached_bytes});
      const std::vector<uint8_t> bytes =
          panel_steps(layer, panels, form.weight_bytes, offset / panel_bytes,
                      {start / step_bytes, ceil_div(start + taken, step_bytes)});
      std::copy_n(&bytes[start % step_bytes], taken, out.begin());
      out = out.subspan(taken);
      offset += taken;
    }
  };
  Constant all(fmt::format("panels({})", layer.weights.description()),
               layer.groups * panels.per_group * panel_bytes, read);
  if (layer.groups > 1 || layer.kind == LinearLayer::Kind::depthwise) return all;

  // A matrix that the importer transposed has the lanes of its full panels side by side in the file.
  const StridedView full{{panels.group_outputs / panels.width, panels.depth, panels.width},
                         {panels.width * panels.depth, 1, panels.depth}};
  const std::optional<Constant> direct =
      regathered(all.description(), layer.weights, full, form.weight_bytes);
  if (!direct) return all;
  return joined_constant(
      {*direct, part_of(all, direct->size_bytes(), all.size_bytes() - direct->size_bytes())});
}

// The records, the panels, and room for the loads of spare lanes.
Constant packed(const LinearLayer& layer, const Form& form, const Panels& panels) {
  const bool has_spare_lanes = panels.group_outputs % form.panel() != 0;
  return joined_constant({records_of(layer.products, form, layer.output.channels),
                          packed_panels(layer, form, panels),
                          filled_constant(has_spare_lanes ? int64_t{form.panel()} * form.record_bytes : 0)});
}

Kernel conv_kernel(const LinearLayer& layer, const Form& form) {
  const WindowAxis &y = layer.window.y, &x = layer.window.x;
  const Panels panels = panels_of(layer, form);
  const bool transposed = layer.kind == LinearLayer::Kind::transposed;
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
  const auto tile_cycles = [&](int64_t pixels) {
    const int64_t listing = 50 + pixels * (20 + 25 * int64_t{y.size} + 18 * listed);
    return 60 + listing * (stretches > most_stretches ? panel_count : 1) +
           panel_count *
               (40 + stretches * (14 + 5 * pixels) + panels.depth * form.step_cycles(pixels) / used_share +
                pixels * form.vectors * (1 + form.finish_cycles));
  };
  const auto cycles = [tile = form.pixels, whole = tile_cycles(form.pixels), single = tile_cycles(1),
                       pixel_step, width = layer.output.width](CallShape call) {
    const int64_t phases = std::min<int64_t>(pixel_step, call.rows * width);
    const int64_t pixels = ceil_div(call.rows * width, phases), rest = pixels % tile;
    return 40 + phases * (pixels / tile * whole + (2 * rest > tile ? whole : rest * single));
  };
  const std::string name = sums_in_blocks(layer, panels) ? "long_conv" : "conv";
  return kernel_of(
      form, name, name,
      {{"tiling", braced({{"window", window_initializer(layer)},
                          {"transposed", transposed},
                          {"pixel_bytes", pixel_bytes},
                          {"joins", joins}})},
       {"groups", layer.groups},
       {"group_inputs", layer.input.channels / layer.groups},
       {"group_outputs", panels.group_outputs},
       {"panel_width", panels.width},
       {"pixel_step", pixel_step},
       {"records", zeros_bytes}},
      layer.products,
      joined_constant({filled_constant(zeros_bytes, {static_cast<uint8_t>(layer.products.input_zero_point)}),
                       packed(layer, form, panels)}),
      cycles);
}

Kernel depthwise_kernel(const LinearLayer& layer, const Form& form) {
  const int64_t channels = layer.output.channels, rows = layer.window.y.size,
                taps = rows * layer.window.x.size;
  const int64_t vectors = ceil_div(channels, form.lanes);
  const int64_t blocks = vectors / depthwise_block_vectors + vectors % depthwise_block_vectors;
  const int64_t pixel_cycles =
      40 + blocks * (25 + 14 * rows + 4 * taps) +
      vectors * (taps * (1 + form.weight_cycles + form.product_cycles) + form.finish_cycles);
  return kernel_of(form, "depthwise", "depthwise",
                   {{"window", window_initializer(layer)}, {"channels", channels}}, layer.products,
                   joined_constant({records_of(layer.products, form, channels), layer.weights,
                                    filled_constant((vectors * form.lanes - channels) * form.weight_bytes)}),
                   [row_cycles = 40 + 25 * rows + layer.output.width * pixel_cycles](CallShape call) {
                     return 30 + call.rows * row_cycles;
                   });
}

}  // namespace

int sum_bytes(Arithmetic arithmetic) {
  return arithmetic == Arithmetic::int16_wide || arithmetic == Arithmetic::int16_int16 ? 8 : 4;
}

Kernel linear_kernel(const LinearLayer& layer) {
  const Form form = form_of(layer);
  const bool one_to_one = layer.kind == LinearLayer::Kind::depthwise && layer.groups == layer.output.channels;
  return one_to_one ? depthwise_kernel(layer, form) : conv_kernel(layer, form);
}

DenseByRows dense_by_rows(const LinearLayer& layer, int rows) {
  const Products& products = layer.products;
  const Form form = form_of(layer);
  const Panels panels = panels_of(layer, form);
  const Fields fields = {{"rows", rows},
                         {"row_depth", panels.depth / rows},
                         {"outputs", products.channels},
                         {"panel_width", panels.width},
                         {"sum_bytes", sum_bytes(products.arithmetic)}};
  const bool in_blocks = sums_in_blocks(layer, panels);
  const std::string name = in_blocks ? "long_dense_rows" : "dense_rows";
  return {kernel_of(form, name, name, fields, products, packed(layer, form, panels),
                    [panels, row_cycles = 30 + panels.depth / rows * form.step_cycles(1)](CallShape call) {
                      return 30 + panels.per_group * (90 + call.rows * row_cycles);
                    }),
          kernel_of(form, "dense_rows", "dense_sums", fields, products,
                    records_of(products, form, products.channels),
                    [cycles = 30 + panels.per_group * (70 + form.vectors * form.finish_cycles)](CallShape) {
                      return cycles;
                    }),
          sum_bytes(products.arithmetic) * (in_blocks ? 2 : 1)};
}

Kernel matmul_kernel(const MatMulLayer& layer) {
  const Products& products = layer.products;
  const Form form = form_of(products.arithmetic);
  const int64_t columns = products.channels;
  const bool alike = products.bias.empty() && products.weight_quantization.scales.size() <= 1;
  const int64_t row_cycles =
      120 + ceil_div(columns, form.vectors) * (30 + layer.depth * (form.step_cycles(1) + form.vectors) +
                                               int64_t{form.vectors} * form.finish_cycles);
  return kernel_of(form, "matmul", "matmul",
                   {{"first_rows", layer.first_rows},
                    {"second_rows", layer.second_rows},
                    {"depth", layer.depth},
                    {"columns", columns},
                    {"first_depth_step", layer.first_depth_step},
                    {"second_depth_step", layer.transposes_second ? 1 : columns},
                    {"second_column_step", layer.transposes_second ? layer.depth : 1},
                    {"record_step", !alike}},
                   products, records_of(products, form, alike ? 1 : columns),
                   [row_cycles](CallShape call) { return 30 + call.rows * row_cycles; });
}

}  // namespace snugc
