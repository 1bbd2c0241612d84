#include "kernels/helium/taps.h"

#include <algorithm>
#include <cmath>

#include "base/integers.h"
#include "base/text.h"
#include "kernels/scan.h"

namespace snugc::helium {
namespace {

constexpr int64_t pointers_on_stack = 7 + 7 * 7 + 1;

// A longer run of zero points costs flash, and a shorter one cuts border rows into more stretches.
constexpr int64_t usual_padding_bytes = 256;

Constant padding_constant(const ConvLayer& layer, int64_t pixels) {
  if (!is_padded(layer)) return {};
  const int64_t bytes = round_up((pixels - 1) * step_bytes(layer) + layer.input.channels, 4);
  return owned_constant(std::vector<uint8_t>(bytes, static_cast<uint8_t>(layer.input_zero_point)));
}

}  // namespace

Kernel taps_kernel(std::string name, const ConvLayer& layer, const TapsRoutine& routine) {
  const int64_t height = layer.window.y.size;
  const int64_t width = layer.window.x.size;
  const int64_t pointers = height + (height - 1) * width + round_up(width, 4);
  const bool uses_scratch = pointers > pointers_on_stack;
  const Routine fill = expand_routine(
      "helium/taps", "snug_fill_table", "snug_table_filler", fmt::format("{}x{}", height, width),
      {{"height", height},
       {"width", width},
       {"tap_bytes", int64_t{layer.window.x.dilation} * layer.input.channels}});
  const int64_t padded_pixels =
      round_up(std::max<int64_t>(usual_padding_bytes / step_bytes(layer), 1), routine.pixels_at_once);

  const auto cycles = [=, scan = Scan(layer), slices = routine.slices.count,
                       instructions = routine.instructions](CallShape call) {
    const int64_t table = 5 + ceil_div(width, 4) * (12 + 6 * height);
    const auto part = [&](int64_t pixels) { return pixels ? 30 + table + instructions(pixels) : 0; };
    double slice = 20 + scan.strip_instructions(call);
    for (const Stretches& kind : scan.stretches(call)) {
      const int64_t longest = kind.rows < height || kind.columns < width ? padded_pixels : kind.pixels;
      const int64_t stretch = 22 + kind.pixels / longest * part(longest) + part(kind.pixels % longest);
      slice += kind.count * static_cast<double>(stretch);
    }
    return 25 + std::llround(slices * slice);
  };
  return {.name = std::move(name),
          .function = "snug_helium_taps",
          .parameters = {{"routine", routine.routine.name},
                         {"fill", fill.name},
                         {"slices", slices_initializer(routine.slices)},
                         {"scan", scan_initializer(layer)},
                         {"padding_offset", routine.weights.size_bytes()},
                         {"padded_pixels", padded_pixels},
                         {"uses_scratch", uses_scratch}},
          .source = driver_source("helium/taps", {routine.routine, fill}),
          .weights = joined_constant({routine.weights, padding_constant(layer, padded_pixels)}),
          .scratch_bytes = uses_scratch ? 4 * pointers : 0,
          .cycles = cycles};
}

}  // namespace snugc::helium
