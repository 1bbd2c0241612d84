#include "kernels/helium/taps.h"

#include <algorithm>
#include <cmath>

#include "base/integers.h"
#include "kernels/helium/walk.h"

namespace snugc::helium {
namespace {

constexpr int64_t pointers_on_stack = 7 + 7 * 7;

// A longer run of zero points costs flash, and a shorter one cuts border rows into more stretches.
constexpr int64_t usual_padding_bytes = 256;

Constant padding_constant(const ConvLayer& layer, int64_t pixels) {
  if (!is_padded(layer)) return {};
  const int64_t bytes = round_up((pixels - 1) * step_bytes(layer) + layer.input.channels, 4);
  return owned_constant(std::vector<uint8_t>(bytes, static_cast<uint8_t>(layer.input_zero_point)));
}

}  // namespace

Kernel taps_kernel(std::string name, const ConvLayer& layer, const TapsRoutine& routine) {
  const int height = layer.window.y.size;
  const int64_t taps = int64_t{height} * layer.window.x.size;
  const bool uses_scratch = height + taps > pointers_on_stack;
  const int64_t padded_pixels =
      round_up(std::max<int64_t>(usual_padding_bytes / step_bytes(layer), 1), routine.pixels_at_once);

  const auto cycles = [walk = Walk(layer), taps, padded_pixels, slices = routine.slices.count,
                       instructions = routine.instructions](CallShape call) {
    double total = 30 + walk.strip_instructions(call);
    for (const Stretches& kind : walk.stretches(call)) {
      const int64_t inside = int64_t{kind.rows} * kind.columns;
      const int64_t table = 30 + 8 * kind.rows + 4 * inside + (inside < taps ? 3 * taps : 0);
      const auto stretch = [&](int64_t pixels) { return 45 + slices * (table + instructions(pixels)); };
      const int64_t longest = inside < taps ? padded_pixels : kind.pixels;
      const int64_t rest = kind.pixels % longest;
      total += kind.count *
               static_cast<double>(kind.pixels / longest * stretch(longest) + (rest ? stretch(rest) : 0));
    }
    return std::llround(total);
  };
  return {.name = std::move(name),
          .function = "snug_helium_taps",
          .parameters = {{"routine", routine.routine.name},
                         {"slices", slices_initializer(routine.slices)},
                         {"walk", walk_initializer(layer)},
                         {"padding_offset", routine.weights.size_bytes()},
                         {"padded_pixels", padded_pixels},
                         {"uses_scratch", uses_scratch}},
          .source = driver_source("helium/taps", {routine.routine}),
          .weights = joined_constant({routine.weights, padding_constant(layer, padded_pixels)}),
          .scratch_bytes = uses_scratch ? 4 * (height + taps) : 0,
          .cycles = cycles};
}

}  // namespace snugc::helium
