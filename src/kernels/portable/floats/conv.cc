// Convolutions and dense layers of floats: the choice of a driver, and its work.
#include <memory>

#include "base/integers.h"
#include "base/text.h"
#include "kernels/filters.h"
#include "kernels/parameters.h"
#include "kernels/portable/floats/floats.h"
#include "kernels/portable/floats/tiles.h"
#include "kernels/runtime.h"
#include "ops/windows.h"

namespace snugc::portable {
namespace {

using Tiles = std::shared_ptr<const FloatTiles>;

constexpr int64_t listed_stretches = 9;   // SNUG_LISTED_STRETCHES
constexpr int64_t cache_line_bytes = 64;  // of a host, whose vectors should not straddle two

// Of the drivers.
constexpr Work row_lookup{22};
constexpr Work tile_call{22};
constexpr Work group_call{20};

Kernel kernel_of(const FloatTiles& tiles, const char* purpose, const std::string& file,
                 const std::string& function, Fields fields, std::vector<Constant> weights) {
  fields.insert(fields.begin(), {"panels", tiles.parameter()});
  weights.push_back(tiles.room());
  return {.name = fmt::format("{} {}", tiles.name(), purpose),
          .function = "snug_float_" + function,
          .parameters = std::move(fields),
          .source = calling(runtime_source("floats/" + file), tiles.sources()),
          .weights = joined_constant(std::move(weights))};
}

int64_t panel_alignment_bytes(const KernelLookup& lookup) {
  return lookup.float_unit() == FloatUnit::avx ? cache_line_bytes : word_bytes;
}

// Sums `each(pixels)` over the tiles of so many pixels.
template <typename Each>
Work over_tiles(const FloatTiles& tiles, int64_t pixels, Each each) {
  Work work;
  while (pixels > 0) {
    const int taken = tiles.pixels_taken(pixels);
    work += pixels / taken * each(taken);
    pixels %= taken;
  }
  return work;
}

Kernel pointwise_kernel(const ConvLayer& layer, const KernelLookup& lookup) {
  const int64_t depth = layer.input.channels, width = layer.output.width;
  const Tiles tiles = std::make_shared<FloatTiles>(
      layer, lookup, TileUse{width * layer.output.height, width < 4, depth, depth, width});
  const Constant records = tiles->records();
  const int64_t offset_bytes = round_up(records.size_bytes(), panel_alignment_bytes(lookup));
  Kernel kernel = kernel_of(*tiles, "pointwise", "pointwise", "pointwise",
                            {{"row_pixels", width}, {"panels_offset", offset_bytes}},
                            {records, filled_constant(offset_bytes - records.size_bytes()), tiles->panels()});
  if (keeps_latest_sums(layer)) kernel.scratch_bytes = tiles->most_pixels() * layer.output_pixel_bytes();
  kernel.work = [=](CallShape call) {
    const auto run = [&](int64_t rows) {
      return rows == 0 ? Work{} : row_lookup + Work{10} + over_tiles(*tiles, rows * width, [&](int pixels) {
                                    return tile_call + Work{6 + 4 * pixels} + tiles->work(pixels, 1, depth);
                                  });
    };
    const int64_t adjacent = std::clamp<int64_t>(call.adjacent_input_rows, 1, call.rows);
    return Work{30} + call.rows / adjacent * run(adjacent) + run(call.rows % adjacent);
  };
  return kernel;
}

// What snug_sweep() does, for pricing.
struct Sweep {
  Tiles tiles;
  WindowAxis along;
  int64_t in = 1;
  bool transposed = false, joins = false;
  int64_t tap_steps = 1, groups = 1;

  int64_t phases() const { return transposed ? along.stride : 1; }
  int64_t spacing() const { return transposed ? 1 : along.stride; }

  std::optional<int64_t> source_of(int64_t index, int64_t tap) const {
    if (!transposed) return index * along.stride - along.pad + tap * along.dilation;
    const int64_t strided = index + along.pad - tap * along.dilation;
    return strided % along.stride == 0 ? std::optional(strided / along.stride) : std::nullopt;
  }

  // Of one line of a tile.
  struct List {
    int64_t visits = 0, stretches = 0, taps = 0;
    int64_t room = std::numeric_limits<int32_t>::max();
  };

  List list(int64_t index, int pixels) const {
    List made;
    for (int64_t tap = 0, taps = 1; tap < along.size; tap += taps) {
      const std::optional<int64_t> first = source_of(index, tap);
      if (!first) continue;
      taps = joins ? along.size - tap : 1;
      int64_t least = 0;
      for (int64_t source = *first; source < *first + pixels * spacing(); source += spacing()) {
        if (source < 0) taps = std::min(taps, -source);
        (source < 0 || source >= in ? made.room : least) = source < 0 || source >= in ? 0 : in - source;
      }
      ++made.visits;
      if (least == 0) continue;
      taps = std::min(taps, least);
      made = {made.visits, made.stretches + 1, made.taps + taps, std::min(made.room, least - taps)};
    }
    return made;
  }

  Work listing(int pixels, int64_t visits) const { return visits * Work{48 + 16 * int64_t{pixels}}; }

  Work running(int pixels, int64_t stretches, int64_t taps) const {
    const Work sums = tiles->work(pixels, stretches, taps * tap_steps / std::max<int64_t>(stretches, 1));
    const int64_t flushes = std::max<int64_t>(stretches - 1, 0) / listed_stretches;
    return tile_call + groups * (sums + flushes * (Work{40} + tiles->work(pixels, 0, 0))) +
           (groups > 1 ? groups * group_call : Work{});
  }

  // Of an output row that reads so many lines.
  Work row(int64_t out, int64_t lines) const {
    Work work;
    for (int64_t phase = 0; phase < std::min(phases(), out); ++phase) {
      work += Work{50};
      for (int64_t index = phase, count = ceil_div(out - phase, phases()); count > 0;) {
        const int pixels = tiles->pixels_taken(count);
        const List line = list(index, pixels);
        const int64_t stretches = lines * line.stretches;
        const int64_t times = std::min(count / pixels, 1 + line.room / (pixels * spacing()));
        const Work listed = Work{35} + lines * (row_lookup + Work{15} + listing(pixels, line.visits));
        work += (stretches > listed_stretches ? times : 1) * listed +
                times * running(pixels, stretches, lines * line.taps);
        index += times * pixels * phases();
        count -= times * pixels;
      }
    }
    return work;
  }

  // The mean, over a sample of the outputs.
  double taps_inside(int64_t out) const {
    const int64_t step = out < 64 ? 1 : out / 32 * phases() + 1;
    double taps = 0;
    for (int64_t index = 0; index < out; index += step) taps += static_cast<double>(list(index, 1).taps);
    return taps / static_cast<double>(ceil_div(out, step));
  }

  // A stretch ends wherever a pixel's input leaves its band.
  Work signal(CallShape call, double mean_taps) const {
    const int64_t adjacent = std::max<int64_t>(call.adjacent_input_rows, 1),
                  used = std::min(phases(), call.rows);
    const int64_t count = ceil_div(call.rows, used), taps = std::max<int64_t>(std::llround(mean_taps), 1);
    const auto stretches = [&](int pixels) {
      return joins && adjacent >= in ? 1 : joins ? std::min(taps, 1 + (taps - 1) * pixels / adjacent) : taps;
    };
    const auto listed = [&](int pixels) {
      const int64_t lookups =
          stretches(pixels) * ceil_div((pixels - 1) * spacing() + 1, std::max(adjacent, spacing()));
      return Work{35} + listing(pixels, stretches(pixels)) +
             lookups * (adjacent >= in ? Work{14} : row_lookup + Work{8});
    };
    const int most = tiles->pixels_taken(count);
    const bool lists_once = adjacent >= in && stretches(most) <= listed_stretches;
    return Work{75} + used * (over_tiles(*tiles, count,
                                         [&](int pixels) {
                                           return running(pixels, stretches(pixels), taps) +
                                                  (lists_once && pixels == most ? Work{} : listed(pixels));
                                         }) +
                              (lists_once ? listed(most) : Work{}));
  }
};

std::function<Work(CallShape)> image_work(const Sweep& sweep, const ConvLayer& layer) {
  const Sweep down = {
      .along = layer.window.y, .in = layer.input.height, .transposed = sweep.transposed, .joins = false};
  const double lines = down.taps_inside(layer.output.height);
  const auto fewer = static_cast<int64_t>(lines);
  const Work low = sweep.row(layer.output.width, fewer), high = sweep.row(layer.output.width, fewer + 1);
  const Work row = low + std::llround(100 * (lines - static_cast<double>(fewer))) * (high - low) / 100;
  return [row](CallShape call) { return Work{30} + call.rows * row; };
}

Kernel sweeping_kernel(const ConvLayer& layer, const KernelLookup& lookup) {
  const WindowAxis& x = layer.window.x;
  const bool is_signal = layer.input.width == 1 && layer.output.width == 1 && x.size == 1 && x.pad == 0;
  const bool channelwise = is_channelwise(layer);
  Sweep sweep = {.along = is_signal ? layer.window.y : x,
                 .in = is_signal ? layer.input.height : layer.input.width,
                 .transposed = layer.kind == ConvLayer::Kind::transposed,
                 .tap_steps = layer.input.channels / layer.groups,
                 .groups = channelwise ? 1 : layer.groups};
  const WindowAxis& along = sweep.along;
  const int64_t out = is_signal ? layer.output.height : layer.output.width,
                pixels = ceil_div(out, sweep.phases());
  // Sums in blocks are cut at steps that are a float apart.
  sweep.joins = !sweep.transposed && sweep.groups == 1 && along.dilation == 1 &&
                !(channelwise && keeps_latest_sums(layer));
  sweep.tiles = std::make_shared<FloatTiles>(
      layer, lookup,
      TileUse{pixels, is_signal || pixels < 4, sweep.tap_steps * (sweep.joins ? along.size : 1),
              sweep.tap_steps, is_signal || sweep.transposed ? 1 : pixels});
  const FloatTiles& tiles = *sweep.tiles;

  // Zeros stand in only while another pixel of the tile is inside the image.
  const int64_t apart = (tiles.most_pixels() - 1) * sweep.spacing();
  const bool pads = sweep.transposed || reaches_outside(along, sweep.in, out);
  const int64_t zeros_bytes =
      (pads ? std::min<int64_t>(apart, sweep.joins ? along.size : 1) : 0) * layer.input_pixel_bytes();
  const Constant records = tiles.records(), panels = tiles.panels();
  const int64_t records_end_bytes = zeros_bytes + records.size_bytes();
  const int64_t offset_bytes = round_up(records_end_bytes, panel_alignment_bytes(lookup));
  const char* const file = is_signal ? "signal" : "conv";
  Kernel kernel = kernel_of(
      tiles, channelwise ? "depthwise" : "conv", file, file,
      {{"window", window_parameter(layer)},
       {"transposed", sweep.transposed},
       {"joins", sweep.joins},
       {"tap_steps", sweep.tap_steps},
       {"groups", sweep.groups},
       {"group_bytes", sweep.groups > 1 ? panels.size_bytes() / sweep.groups : 0},
       {"out_bytes", layer.output_pixel_bytes()},
       {"biases_offset", zeros_bytes},
       {"panels_offset", offset_bytes}},
      {filled_constant(zeros_bytes), records, filled_constant(offset_bytes - records_end_bytes), panels});
  if (keeps_latest_sums(layer))
    kernel.scratch_bytes = ((tiles.most_pixels() - 1) * sweep.phases() + 1) * layer.output_pixel_bytes();
  if (is_signal) {
    kernel.work = [sweep, taps = sweep.taps_inside(out)](CallShape call) { return sweep.signal(call, taps); };
  } else {
    kernel.work = image_work(sweep, layer);
  }
  return kernel;
}

}  // namespace

Kernel float_kernel(const ConvLayer& layer, const KernelLookup& lookup) {
  Kernel kernel = is_pointwise(layer) ? pointwise_kernel(layer, lookup) : sweeping_kernel(layer, lookup);
  kernel.weights_alignment_bytes = panel_alignment_bytes(lookup);
  return kernel;
}

Kernel float_kernel(const DenseRowsLayer& layer, const KernelLookup& lookup) {
  const int64_t row_depth = layer.dense.input.channels / layer.rows;
  const Tiles tiles =
      std::make_shared<FloatTiles>(layer.dense, lookup, TileUse{1, true, row_depth, row_depth});
  const Fields fields = {{"row_depth", row_depth}};
  if (layer.phase == Phase::finish) {
    Kernel kernel = kernel_of(*tiles, "dense sums", "dense_rows", "dense_sums", fields, {tiles->records()});
    kernel.work = [all = Work{50} + lookup.copy_work(layer.dense.output_pixel_bytes()) +
                         tiles->work(1, 0, 0)](CallShape) { return all; };
    return kernel;
  }
  Kernel kernel = kernel_of(*tiles, "dense rows", "dense_rows", "dense_rows", fields, {tiles->panels()});
  kernel.weights_alignment_bytes = panel_alignment_bytes(lookup);
  kernel.work = [=](CallShape call) {
    const int64_t runs = ceil_div(call.rows, std::max<int64_t>(call.adjacent_input_rows, 1));
    return Work{40} + runs * (row_lookup + tile_call + tiles->work(1, 1, call.rows * row_depth / runs));
  };
  return kernel;
}

}  // namespace snugc::portable
