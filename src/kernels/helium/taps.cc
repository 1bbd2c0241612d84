#include "kernels/helium/taps.h"

#include <algorithm>
#include <utility>

#include "base/integers.h"
#include "base/text.h"
#include "kernels/runtime.h"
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

// It goes from the right, so that what a store writes past the end of a row is overwritten later.
std::pair<SourceRef, Work> table_filler(const Prices& prices, int64_t height, int64_t width,
                                        int64_t tap_bytes) {
  enum Label { next_columns = 1, next_row, store };
  Routine r(prices, fmt::format("snug_fill_table_{}x{}", height, width), "snug_table_filler",
            "Points each tap at the image or at the padding, four columns at a time.");
  r.name_registers(0, {"inputs", "offset", "first_tap", "taps", "column", "to", "row"});
  r.name_register("from", 12);
  r.enter(4, 6);
  r.op("vdup.32 q3, r3");
  r.comment("From the snug_scan_stretch.");
  r.op("ldrd first_tap, taps, [r2, #4]");
  r.set_constant("column", (width - 1) / 4 * 4);
  r.loop(next_columns, ceil_div(width, 4), [&] {
    r.op("add to, inputs, column, lsl #2");
    r.op("vidup.u32 q0, column, #1");
    r.op("vsub.i32 q0, q0, first_tap");
    r.comment("The columns outside the image.");
    r.op("vcmp.u32 cs, q0, taps");
    r.set_constant("row", tap_bytes);
    r.op("vmul.i32 q0, q0, row");
    r.op("vadd.i32 q0, q0, offset");
    r.add_constant("to", "to", 4 * height);
    r.op("mov from, inputs");
    r.set_constant("lr", height);
    r.op("dls lr, lr");
    r.loop(next_row, height, [&] {
      r.op("ldr row, [from], #4");
      r.op("vadd.i32 q1, q0, row");
      r.op("vpsel q1, q3, q1");
      r.op("cbnz row, {}f", int{store});
      r.op("vmov q1, q3");
      r.label(store);
      if (width < 128) {
        r.op("vstrw.32 q1, [to], #{}", 4 * width);
      } else {
        r.op("vstrw.32 q1, [to]");
        r.add_constant("to", "to", 4 * width);
      }
      r.op("le lr, {}b", int{next_row});
    });
    if (width > 4) {
      r.comment("VIDUP added 4.");
      r.op("subs column, #8");
      r.op("bge {}b", int{next_columns});
    }
  });
  r.leave();
  return {finished(r, "helium/taps"), r.work()};
}

}  // namespace

Kernel taps_kernel(std::string name, const ConvLayer& layer, const TapsRoutine& routine,
                   const Prices& prices) {
  const int64_t height = layer.window.y.size;
  const int64_t width = layer.window.x.size;
  const int64_t pointers = height + (height - 1) * width + round_up(width, 4);
  const bool uses_scratch = pointers > pointers_on_stack;
  const auto [fill, fill_work] =
      table_filler(prices, height, width, int64_t{layer.window.x.dilation} * layer.input.channels);
  const int64_t padded_pixels =
      round_up(std::max<int64_t>(usual_padding_bytes / step_bytes(layer), 1), routine.pixels_at_once);

  const auto work = [=, scan = Scan(layer), slices = routine.slices.count, per_part = Work{26} + fill_work,
                     of_pixels = routine.routine.work](CallShape call) {
    const auto part = [&](int64_t pixels) { return pixels ? per_part + of_pixels(pixels) : Work{}; };
    Work slice = Work{20} + scaled(scan.strip_instructions(call), {1});
    for (const Stretches& kind : scan.stretches(call)) {
      const int64_t longest = kind.rows < height || kind.columns < width ? padded_pixels : kind.pixels;
      slice +=
          scaled(kind.count, Work{22} + kind.pixels / longest * part(longest) + part(kind.pixels % longest));
    }
    return Work{25} + slices * slice;
  };
  return {.name = std::move(name),
          .function = "snug_helium_taps",
          .parameters = {{"routine", routine.routine.source->name},
                         {"fill", fill->name},
                         {"slices", slices_parameter(routine.slices)},
                         {"scan", scan_parameter(layer)},
                         {"padding_offset", routine.weights.size_bytes()},
                         {"padded_pixels", padded_pixels},
                         {"uses_scratch", uses_scratch}},
          .source = calling(runtime_source("helium/taps"), {routine.routine.source, fill}),
          .weights = joined_constant({routine.weights, padding_constant(layer, padded_pixels)}),
          .scratch_bytes = uses_scratch ? 4 * pointers : 0,
          .work = work};
}

}  // namespace snugc::helium
