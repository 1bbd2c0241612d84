// Three ways to feed the one tile routine:
//   pointwise  a 1x1 layer reads each pixel where it lies;
//   taps       a larger window does too, through a pointer for each tap;
//   patches    a window with few channels is first copied, so that its taps share vectors.
#include <algorithm>
#include <array>

#include "base/integers.h"
#include "base/text.h"
#include "kernels/helium/helium.h"
#include "kernels/helium/taps.h"
#include "kernels/helium/tiles.h"
#include "kernels/runtime.h"
#include "kernels/scan.h"

namespace snugc::helium {
namespace {

constexpr std::array<int64_t, 3> scratch_sizes{lean_scratch_bytes, 1024, 4096};

// Each pair of pixels reads all the weights of a slice, so a slice should stay in the data cache.
constexpr int64_t cached_weight_bytes = 8192;
constexpr int least_slice_channels = 16;

int taps_of(const ConvLayer& layer) { return layer.window.y.size * layer.window.x.size; }

Tiling group_tiling(const ConvLayer& layer) {
  return {.depth = layer.input.channels / layer.groups,
          .channels = layer.output.channels / layer.groups,
          .input_step_bytes = step_bytes(layer),
          .output_step_bytes = layer.output.channels,
          .rescaling = choose_tile_rescaling(layer),
          .corrects = layer.arithmetic == Arithmetic::int8_offset};
}

Slices slices_of(const ConvLayer& layer, const Tiling& tiling) {
  return {.count = layer.output.channels / tiling.channels,
          .input_bytes = layer.groups > 1 ? tiling.depth : 0,
          .output_bytes = tiling.channels,
          .weight_bytes = ceil_div(tiling.channels, tile_channels) * tile_bytes(tiling)};
}

// The most whole tiles that divide the channels and fit the cache, or else the fewest worth a call.
int cached_channels(const Tiling& tiling) {
  int best = tiling.channels;
  for (int channels = best - tile_channels; channels >= least_slice_channels; channels -= tile_channels) {
    if (best / tile_channels * tile_bytes(tiling) <= cached_weight_bytes) break;
    if (channels % tile_channels == 0 && tiling.channels % channels == 0) best = channels;
  }
  return best;
}

bool has_one_tap(const ConvLayer& layer) { return taps_of(layer) == 1 && !is_padded(layer); }

Kernel pointwise_kernel(const ConvLayer& layer, const Prices& prices) {
  Tiling tiling = group_tiling(layer);
  if (layer.groups == 1 && int64_t{layer.output.height} * layer.output.width > 2) {
    tiling.channels = cached_channels(tiling);
  }
  const Slices slices = slices_of(layer, tiling);
  const PixelRoutine routine = tile_routine(prices, tiling);
  const bool reads_every_pixel = layer.input.height == layer.output.height &&
                                 layer.input.width == layer.output.width &&
                                 tiling.input_step_bytes == layer.input.channels &&
                                 (layer.window.y.stride == 1 || layer.input.height == 1);
  const auto work = [=, width = layer.output.width](CallShape call) {
    const int64_t run_rows = reads_every_pixel ? std::min(call.rows, call.adjacent_input_rows) : 1;
    const auto run = [&](int64_t rows) {
      return Work{45} + slices.count * (Work{16} + routine.work(rows * width));
    };
    return Work{12} + call.rows / run_rows * run(run_rows) +
           (call.rows % run_rows ? run(call.rows % run_rows) : Work{});
  };
  return {.name = "helium conv 1x1",
          .function = "snug_helium_pointwise",
          .parameters = {{"routine", routine.source->name},
                         {"slices", slices_parameter(slices)},
                         {"width", layer.output.width},
                         {"output_row_bytes", layer.output.row_bytes()},
                         {"input_height", layer.input.height},
                         {"output_height", layer.output.height},
                         {"row_stride", reads_every_pixel ? 0 : layer.window.y.stride}},
          .source = calling(runtime_source("helium/pointwise"), {routine.source}),
          .weights = pack_tiles(layer, tiling),
          .work = work};
}

Kernel direct_kernel(const ConvLayer& layer, const Prices& prices) {
  Tiling tiling = group_tiling(layer);
  tiling.taps = taps_of(layer);
  return taps_kernel("helium conv", layer,
                     {.routine = tile_routine(prices, tiling),
                      .slices = slices_of(layer, tiling),
                      .weights = pack_tiles(layer, tiling),
                      .pixels_at_once = 2},
                     prices);
}

Tiling patch_tiling(const ConvLayer& layer) {
  Tiling tiling = group_tiling(layer);
  tiling.depth *= taps_of(layer);
  tiling.input_step_bytes = round_up(tiling.depth, 4);
  return tiling;
}

// Scratch starts with a pointer for each row of the window.
int64_t pointer_bytes(const ConvLayer& layer) { return 4 * int64_t{layer.window.y.size}; }

// Whole pairs, where there is room for one.
int64_t patch_capacity(const ConvLayer& layer, const Tiling& tiling, int64_t scratch_bytes) {
  const int64_t patches = std::min((scratch_bytes - pointer_bytes(layer)) / tiling.input_step_bytes,
                                   round_up(int64_t{layer.output.height} * layer.output.width, 2));
  return patches > 1 ? patches - patches % 2 : patches;
}

struct Copier {
  SourceRef source;
  Work per_call;
  Work per_vector;  // of a row of the window
  Work per_row;     // for each of those vectors
  Work per_pixel;   // for each of those rows
};

std::function<Work(CallShape)> patch_work(const ConvLayer& layer, const PixelRoutine& routine,
                                          const Copier& copy, int64_t capacity) {
  return [=, scan = Scan(layer), taps = taps_of(layer), channels = layer.input.channels,
          width = layer.output.width](CallShape call) {
    const int64_t pixels = call.rows * width;
    const auto multiply = [&](int64_t patches) {
      return patches ? Work{12} + routine.work(patches) : Work{};
    };
    Work total = Work{30} + scaled(scan.strip_instructions(call), {1}) +
                 pixels / capacity * multiply(capacity) + multiply(pixels % capacity);
    for (const Stretches& kind : scan.stretches(call)) {
      const double parts = 1 + static_cast<double>(kind.pixels - 1) / static_cast<double>(capacity);
      const int64_t vectors = ceil_div(int64_t{kind.columns} * channels, vector_bytes);
      Work part = Work{50} + copy.per_call + vectors * (copy.per_vector + kind.rows * copy.per_row);
      Work all_pixels = kind.pixels * vectors * kind.rows * copy.per_pixel;
      if (kind.rows * kind.columns < taps) {
        part += {8};
        all_pixels += {kind.pixels * taps * channels / 8};
      }
      total += scaled(kind.count * parts, part) + scaled(kind.count, all_pixels);
    }
    return total;
  };
}

// Patches lie `patch_bytes` apart, and each row of a window takes `row_bytes` of one.
Copier copier(const Prices& prices, int64_t input_step_bytes, int64_t patch_bytes, int row_bytes) {
  Copier copy;
  enum Label { next_vector = 1, next_row, next_patch };
  Routine r(prices, fmt::format("snug_copy_patches_{}", row_bytes), "snug_copier",
            "Copies each row of a window into the patches of several pixels, a vector at a time.");
  r.name_registers(0, {"inputs", "patches", "offset", "pixels", "rows", "bytes", "from", "to", "row"});
  r.name_register("patch_row", 12);
  r.enter(4, 8);
  r.op("ldrd rows, bytes, [sp, #24]");
  const auto write_patch = [&] {
    r.op("vpstt");
    if (input_step_bytes < 128 && patch_bytes < 128) {
      r.op("vldrbt.8 q0, [from], #{}", input_step_bytes);
      r.op("vstrbt.8 q0, [to], #{}", patch_bytes);
    } else {
      r.op("vldrbt.8 q0, [from]");
      r.op("vstrbt.8 q0, [to]");
      r.add_constant("from", "from", input_step_bytes);
      r.add_constant("to", "to", patch_bytes);
    }
    r.op("le lr, {}b", int{next_patch});
  };
  const auto write_row = [&] {
    r.op("ldr from, [inputs, row, lsl #2]");
    r.op("add from, offset");
    r.op("mov to, patch_row");
    r.op("dls lr, pixels");
    copy.per_pixel = r.loop(next_patch, 0, write_patch);
    r.add_constant("patch_row", "patch_row", row_bytes);
    r.op("add row, #1");
    r.op("cmp row, rows");
    r.op("blt {}b", int{next_row});
  };
  copy.per_vector = r.loop(next_vector, 0, [&] {
    r.op("vctp.8 bytes");
    r.op("mov row, #0");
    r.op("mov patch_row, patches");
    copy.per_row = r.loop(next_row, 0, write_row);
    if (row_bytes <= vector_bytes) return;
    r.op("adds offset, #16");
    r.op("adds patches, #16");
    r.op("subs bytes, #16");
    r.op("bgt {}b", int{next_vector});
  });
  r.leave();
  copy.per_call = r.work();
  copy.source = finished(r, "helium/patches");
  return copy;
}

Kernel patch_kernel(const ConvLayer& layer, const Tiling& tiling, const Constant& weights, int64_t capacity,
                    const Prices& prices) {
  const int row_bytes = layer.window.x.size * layer.input.channels;
  const PixelRoutine routine = tile_routine(prices, tiling);
  const Copier copy = copier(prices, step_bytes(layer), tiling.input_step_bytes, row_bytes);
  return {.name = fmt::format("helium conv, {} {}", capacity, capacity == 1 ? "patch" : "patches"),
          .function = "snug_helium_patches",
          .parameters = {{"routine", routine.source->name},
                         {"copy", copy.source->name},
                         {"scan", scan_parameter(layer)},
                         {"patch_bytes", tiling.input_step_bytes},
                         {"capacity", capacity},
                         {"input_zero_point", learned(layer.input_zero_point)}},
          .source = calling(runtime_source("helium/patches"), {routine.source, copy.source}),
          .weights = weights,
          .scratch_bytes = pointer_bytes(layer) + capacity * tiling.input_step_bytes,
          .work = patch_work(layer, routine, copy, capacity)};
}

// More scratch must save a twentieth of the time.
bool is_clearly_faster(const Kernel& kernel, const Kernel& other, const ConvLayer& layer,
                       const Prices& prices) {
  const CallShape whole{layer.output.height, layer.input.height};
  return prices.cycles_of(kernel.work(whole)) * 20 < prices.cycles_of(other.work(whole)) * 19;
}

}  // namespace

Kernels conv_kernels(const ConvLayer& layer, const Prices& prices) {
  if (has_one_tap(layer)) return {pointwise_kernel(layer, prices)};
  Kernels kernels = {direct_kernel(layer, prices)};
  const bool has_unbroken_rows =
      layer.groups == 1 && (layer.window.x.dilation == 1 || layer.window.x.size == 1);
  if (!has_unbroken_rows) return kernels;

  const Tiling tiling = patch_tiling(layer);
  const Constant weights = pack_tiles(layer, tiling);
  for (const int64_t scratch_bytes : scratch_sizes) {
    const int64_t capacity = patch_capacity(layer, tiling, scratch_bytes);
    if (capacity < 1) continue;
    Kernel kernel = patch_kernel(layer, tiling, weights, capacity, prices);
    if (!is_clearly_faster(kernel, kernels.back(), layer, prices)) continue;
    // The leanest candidate runs at the peak, where so few bytes are not worth a slower kernel.
    if (kernel.scratch_bytes <= std::max(lean_scratch_bytes, kernels.back().scratch_bytes))
      kernels.pop_back();
    kernels.push_back(std::move(kernel));
  }
  return kernels;
}

}  // namespace snugc::helium
