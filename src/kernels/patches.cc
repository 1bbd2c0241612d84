// The drivers' costs are instructions, fitted to GCC 12 at -O2.
#include "kernels/patches.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "kernels/drivers.h"
#include "kernels/filters.h"
#include "kernels/parameters.h"
#include "kernels/runtime.h"
#include "kernels/scan.h"

namespace snugc {
namespace {

constexpr int64_t stack_words = 32;  // SNUG_PATCH_STACK_WORDS
constexpr int64_t most_pointer_bytes = 8;
// A batch of gathered patches gains little from more.
constexpr int64_t roomy_batch_bytes = 1024;

bool is_depthwise(const ConvLayer& layer) { return layer.kind == ConvLayer::Kind::depthwise; }
int64_t groups_of(const ConvLayer& layer) { return is_depthwise(layer) ? 1 : layer.groups; }
int64_t tap_bytes(const ConvLayer& layer) { return layer.input.channels / groups_of(layer); }
int64_t group_channels(const ConvLayer& layer) { return layer.output.channels / groups_of(layer); }
int64_t weight_alignment(const PatchLoop& loop) { return std::max(loop.alignment_bytes, word_bytes); }

// Each group's in turn, all of one size.
Constant weights_of_groups(const ConvLayer& layer, const PatchLoop& loop) {
  const int64_t channels = group_channels(layer);
  Constant first = loop.weights({0, channels});
  if (groups_of(layer) == 1) return first;
  return piecewise_constant("groups(" + first.description() + ")", layer.groups,
                            round_up(first.size_bytes(), weight_alignment(loop)),
                            [channels, of_group = loop.weights](int64_t group, std::span<uint8_t> out) {
                              const Constant own = of_group({group * channels, (group + 1) * channels});
                              own.read(0, out.first(own.size_bytes()));
                            });
}

Parameter patches_parameter(const ConvLayer& layer, int64_t run_bytes, int64_t step_bytes) {
  const bool is_simple =
      layer.clamp.min >= layer.output_zero_point &&
      std::ranges::all_of(layer.multipliers, [](Multiplier multiplier) { return multiplier.exponent <= 0; });
  return Fields{{"run_count", 1},
                {"run_bytes", run_bytes},
                {"step_bytes", step_bytes},
                {"channels", group_channels(layer)},
                {"out_step_bytes", layer.output.channels},
                {"limits", limits_parameter(layer.output_zero_point, layer.clamp)},
                {"is_simple", learned(is_simple)}};
}

Kernel driven(const std::string& driver, const PatchLoop& loop, Fields fields, Constant weights) {
  fields.insert(fields.begin(), {"loop", loop.function});
  return {.name = loop.name,
          .function = "snug_" + driver,
          .parameters = std::move(fields),
          .source = calling(runtime_source("common/" + driver), {loop.source}),
          .weights = std::move(weights),
          .weights_alignment_bytes = weight_alignment(loop)};
}

Kernel pixel_kernel(const ConvLayer& layer, const PatchLoop& loop) {
  const int64_t depth = layer.input.channels, width = layer.output.width;
  Kernel kernel =
      driven("pixel_conv", loop, {{"patches", patches_parameter(layer, depth, depth)}, {"width", width}},
             weights_of_groups(layer, loop));
  kernel.alignment.row_bytes = weight_alignment(loop);
  kernel.work = [=, channels = group_channels(layer), work = loop.work](CallShape call) {
    return Work{25} + over_adjacent_rows(call, [&](int64_t rows) {
             return Work{40} + work({rows * width, 1, depth, channels});
           });
  };
  return kernel;
}

Kernel tap_kernel(const ConvLayer& layer, const PatchLoop& loop) {
  const WindowAxis y = layer.window.y, x = layer.window.x;
  const int64_t groups = groups_of(layer), tap = tap_bytes(layer);
  const bool joins_taps = !is_depthwise(layer) && groups == 1 && x.dilation == 1;
  const bool pads_columns = unpadded_outputs(x, layer.input.width, layer.output.width) < layer.output.width;
  const int64_t table_at = pads_columns ? y.size : 0;
  const int64_t pointers = table_at + (joins_taps && !pads_columns ? y.size : window_taps(layer));
  const bool pads_rows = unpadded_outputs(y, layer.input.height, layer.output.height) < layer.output.height;
  const int64_t padded_pixels =
      pads_rows ? std::clamp<int64_t>(1 + loop.spare_padding_bytes / step_bytes(layer), 1, layer.output.width)
                : 1;
  const int64_t padding_bytes =
      is_padded(layer) ? round_up((joins_taps ? x.size * tap : tap) + (padded_pixels - 1) * step_bytes(layer),
                                  weight_alignment(loop))
                       : 0;
  const Constant weights = weights_of_groups(layer, loop);
  Kernel kernel = driven("tap_conv", loop,
                         {{"patches", patches_parameter(layer, tap, step_bytes(layer))},
                          {"scan", scan_parameter(layer)},
                          {"groups", groups},
                          {"first_group_bytes", padding_bytes},
                          {"group_bytes", groups > 1 ? weights.size_bytes() / groups : 0},
                          {"joins_taps", joins_taps},
                          {"uses_scratch", pointers > stack_words},
                          {"padded_pixels", padded_pixels},
                          {"table_at", table_at}},
                         joined_constant({padding_constant(layer, padding_bytes), weights}));
  if (pointers > stack_words) kernel.scratch_bytes = (pointers + 1) * most_pointer_bytes - word_bytes;
  kernel.alignment.row_bytes = weight_alignment(loop);
  kernel.work = [=, scan = Scan(layer), channels = group_channels(layer), work = loop.work](CallShape call) {
    Work group{std::llround(scan.strip_instructions(call))};
    for (const Stretches& kind : scan.stretches(call)) {
      const int64_t line_runs = joins_taps && kind.columns == x.size ? 1 : x.size, runs = y.size * line_runs;
      const bool reads_padding = kind.rows < y.size || kind.columns < x.size;
      const int64_t calls = reads_padding ? ceil_div(kind.pixels, padded_pixels) : 1;
      const Work driver{60 + 22 * y.size + 4 * runs + (calls - 1) * (16 + 7 * runs)};
      const auto of_call = [&](int64_t pixels) {
        return work({pixels, runs, x.size / line_runs * tap, channels});
      };
      group += scaled(kind.count, driver + (calls - 1) * of_call(padded_pixels) +
                                      of_call(kind.pixels - (calls - 1) * padded_pixels));
    }
    return Work{45} + groups * group;
  };
  return kernel;
}

int64_t patch_bytes(const ConvLayer& layer, const PatchLoop& loop) {
  return round_up(filter_depth(layer), std::max(loop.run_multiple_bytes, loop.alignment_bytes));
}

// Beside the pointers to the window's rows.
int64_t patches_on_stack(const ConvLayer& layer, const PatchLoop& loop) {
  if (loop.alignment_bytes > word_bytes) return 0;
  return std::max<int64_t>(stack_words - layer.window.y.size, 0) * word_bytes / patch_bytes(layer, loop);
}

Kernel gathered_kernel(const ConvLayer& layer, const PatchLoop& loop, int64_t batch_pixels) {
  const WindowAxis y = layer.window.y, x = layer.window.x;
  const int64_t groups = layer.groups, tap = tap_bytes(layer), pitch = patch_bytes(layer, loop);
  const int64_t alignment =
      batch_pixels > patches_on_stack(layer, loop) ? std::max(loop.alignment_bytes, most_pointer_bytes) : 0;
  const Constant weights = weights_of_groups(layer, loop);
  Kernel kernel = driven("gathered_conv", loop,
                         {{"patches", patches_parameter(layer, pitch, pitch)},
                          {"scan", scan_parameter(layer)},
                          {"groups", groups},
                          {"group_bytes", groups > 1 ? weights.size_bytes() / groups : 0},
                          {"tap_bytes", tap},
                          {"batch_pixels", batch_pixels},
                          {"in_zero_point", learned(layer.input_zero_point)},
                          {"scratch_alignment", alignment}},
                         weights);
  append(kernel.name, ", gathering {}", batch_pixels);
  if (alignment > 0) {
    kernel.scratch_bytes = alignment - word_bytes + round_up(batch_pixels * pitch, most_pointer_bytes) +
                           y.size * most_pointer_bytes;
  }
  kernel.work = [=, scan = Scan(layer), width = layer.output.width, channels = group_channels(layer),
                 work = loop.work](CallShape call) {
    const auto of_batch = [&](int64_t pixels) {
      return pixels == 0 ? Work{} : Work{12} + work({pixels, 1, pitch, channels});
    };
    const int64_t pixels = call.rows * width;
    Work group = Work{std::llround(scan.strip_instructions(call))} +
                 pixels / batch_pixels * of_batch(batch_pixels) + of_batch(pixels % batch_pixels);
    for (const Stretches& kind : scan.stretches(call)) {
      const int64_t line_pieces = groups == 1 && x.dilation == 1 ? 1 : kind.columns;
      const int64_t pieces = kind.rows * line_pieces;
      const int64_t copy = 10 + 8 * (kind.columns * tap / std::max<int64_t>(line_pieces, 1) / 8);
      const int64_t fill = kind.rows < y.size || kind.columns < x.size ? pitch : 0;
      const double parts = 1 + static_cast<double>(kind.pixels - 1) / static_cast<double>(batch_pixels);
      group += scaled(kind.count * parts, Work{70 + 14 * pieces}) +
               scaled(kind.count, Work{kind.pixels * (fill + pieces * copy)});
    }
    return Work{60} + groups * group;
  };
  return kernel;
}

}  // namespace

std::vector<Range> FilterLayout::blocks(int64_t channels) const {
  std::vector<Range> all;
  int64_t first = 0;
  for (const int64_t width : widths) {
    for (; first + width <= channels; first += width) all.push_back({first, first + width});
  }
  if (first < channels) all.push_back({first, pads_last_block ? first + widths.back() : channels});
  return all;
}

Constant packed_filters(const Constant& weights, Range channels, int64_t depth, const FilterLayout& layout) {
  const int64_t step = layout.step_depth;
  const uint8_t flip = layout.is_unsigned ? 128 : 0;
  const std::vector<Range> blocks = layout.blocks(channels.size());
  std::vector<Constant> parts;
  for (auto alike = blocks.begin(); alike != blocks.end();) {
    const int64_t first = channels.first + alike->first, width = alike->size();
    const auto end = std::find_if(alike, blocks.end(), [&](Range block) { return block.size() != width; });
    const auto make = [=](int64_t block, std::span<uint8_t> out) {
      for (int64_t lane = 0, channel = first + block * width; lane < width && channel < channels.end;
           ++lane, ++channel) {
        const std::vector<uint8_t> filter = weights.elements<uint8_t>(channel * depth, depth);
        for (int64_t at = 0; at < depth; ++at)
          out[(at / step * width + lane) * step + at % step] = filter[at] ^ flip;
      }
    };
    parts.push_back(piecewise_constant("pack(" + weights.description() + ")", end - alike,
                                       width * round_up(depth, step), make));
    alike = end;
  }
  return joined_constant(std::move(parts));
}

std::vector<int32_t> biases_for_stored_inputs(const ConvLayer& layer, Range channels) {
  const int64_t depth = is_depthwise(layer) ? window_taps(layer) : filter_depth(layer);
  std::vector<int32_t> biases;
  std::vector<int8_t> filter(depth);
  const std::vector<int8_t> by_taps =
      layer.weights.elements<int8_t>(0, is_depthwise(layer) ? layer.weights.size_bytes() : 0);
  for (int64_t channel = channels.first; channel < channels.end; ++channel) {
    if (is_depthwise(layer)) {
      for (int64_t tap = 0; tap < depth; ++tap) filter[tap] = by_taps[tap * layer.output.channels + channel];
    } else {
      filter = layer.weights.elements<int8_t>(channel * depth, depth);
    }
    biases.push_back(bias_for_stored_inputs(layer, channel, filter));
  }
  return biases;
}

Constant arrays_and_filters(const ConvLayer& layer, Range channels, const FilterLayout& layout) {
  const int64_t count = channels.size();
  const auto make_arrays = [=](int64_t /*piece*/, std::span<uint8_t> out) {
    std::vector<int32_t> words = biases_for_stored_inputs(layer, channels);
    for (int64_t index = 0; index < count; ++index) {
      const Multiplier multiplier = layer.multipliers[channels.first + index];
      words.push_back(multiplier.fraction);
      out[8 * count + index] = static_cast<uint8_t>(multiplier.exponent);
    }
    owned_constant(words).read(0, out.first(8 * count));
  };
  return joined_constant({piecewise_constant("channels", 1, round_up(9 * count, word_bytes), make_arrays),
                          is_depthwise(layer)
                              ? layer.weights
                              : packed_filters(layer.weights, channels, filter_depth(layer), layout)});
}

Kernels patch_conv_kernels(const ConvLayer& layer, const PatchLoop& loop, const KernelLookup& lookup) {
  const int64_t tap = tap_bytes(layer), pitch = patch_bytes(layer, loop);
  const int64_t image_pixels = int64_t{layer.output.height} * layer.output.width;
  const int64_t tile = std::min(loop.tile_pixels, image_pixels), on_stack = patches_on_stack(layer, loop);
  const bool can_read_in_place = tap % loop.run_multiple_bytes == 0 && tap % loop.alignment_bytes == 0 &&
                                 (loop.alignment_bytes <= word_bytes || !lookup.is_word_aligned);
  if (can_read_in_place && is_pointwise(layer)) return {pixel_kernel(layer, loop)};
  Kernels kernels;
  if (can_read_in_place) kernels.push_back(tap_kernel(layer, loop));
  if (can_read_in_place && (tap >= loop.least_tap_bytes || layer.window.x.size == 1)) return kernels;

  const auto whole_tiles = [&](int64_t pixels) {
    return std::min(pixels < tile ? pixels : pixels / tile * tile, image_pixels);
  };
  const int64_t fixed_bytes = (layer.window.y.size + 1) * most_pointer_bytes + loop.alignment_bytes;
  int64_t most_pixels = 0;
  for (const int64_t pixels :
       {on_stack, std::clamp<int64_t>((lean_scratch_bytes - fixed_bytes) / pitch, 1, tile),
        std::max(roomy_batch_bytes / pitch, tile)}) {
    if (whole_tiles(pixels) <= most_pixels) continue;
    most_pixels = whole_tiles(pixels);
    kernels.push_back(gathered_kernel(layer, loop, most_pixels));
  }
  const auto cycles = [&](const Kernel& kernel) { return lookup.cycles_of(kernel); };
  std::ranges::stable_sort(
      kernels, {}, [&](const Kernel& kernel) { return std::pair(kernel.scratch_bytes, cycles(kernel)); });
  const auto no_better = std::ranges::unique(kernels, {}, &Kernel::scratch_bytes);
  kernels.erase(no_better.begin(), no_better.end());
  return kernels;
}

Kernel patch_depthwise_kernel(const ConvLayer& layer, const PatchLoop& loop) {
  return tap_kernel(layer, loop);
}

}  // namespace snugc
