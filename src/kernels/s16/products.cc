// A run is as much of a window as lies back to back in the input:
//   a tap     always;
//   a row     if it is neither grouped nor dilated, and depthwise always;
//   all of it for a signal.
// A window that lacks part of a run goes tap by tap, if the weights then lie the same. Otherwise it is copied
// into a patch.
#include "kernels/s16/products.h"

#include <algorithm>
#include <cmath>

#include "base/integers.h"
#include "kernels/filters.h"
#include "kernels/portable/linear/linear.h"
#include "kernels/portable/portable.h"
#include "kernels/runtime.h"
#include "kernels/s16/packing.h"
#include "kernels/scan.h"

namespace snugc::s16 {
namespace {

// As in the drivers' headers.
constexpr int64_t rows_on_stack = 10;
constexpr int64_t hops_on_stack = 17;
constexpr int64_t dense_rows_at_once = 16;

constexpr int64_t usual_padding_bytes = 256;
constexpr int most_depthwise_run_taps = 7;

bool is_16x8(const Products& products) {
  return products.arithmetic == Arithmetic::int16 || products.arithmetic == Arithmetic::int16_wide;
}

// For the scan, which counts in bytes.
Sliding in_bytes(Sliding sliding) {
  sliding.input.channels *= value_bytes;
  sliding.output.channels *= value_bytes;
  return sliding;
}

struct Runs {
  int rows = 1;
  int columns = 1;
  Tiling tiling;
  TileRoutine routine;  // with no source, if there is none

  Parameter parameter() const {
    return Fields{{"routine", thumb::address_of(routine.source)},
                  {"rows", rows},
                  {"columns", columns},
                  {"input_bytes", routine.moved_input_bytes},
                  {"weight_bytes", run_bytes(tiling)}};
  }
};

class Planner {
 public:
  Planner(const ConvLayer& layer, const Prices& prices, const TileDialect& dialect, Sums sums)
      : layer_(layer), prices_(prices), dialect_(dialect), sums_(std::move(sums)) {}

  Kernels kernels() {
    if (!choose_tiles()) return {};
    const auto& [y, x] = layer_.window;
    const bool has_edges = unpadded_outputs(x, layer_.input.width, layer_.output.width) < layer_.output.width;
    const bool has_whole_steps = tiling_.is_depthwise || layer_.input.channels % dialect_.step_values() == 0;
    if (joins_columns() && (!has_edges || has_whole_steps))
      return {kernel(runs_of(1, x.size), has_edges ? runs_of(1, 1, false) : Runs{})};

    const Runs taps = runs_of(1, 1);
    Kernels kernels = {kernel(taps, taps)};
    if (!joins_columns() && !joins_rows()) return kernels;
    Kernel patched = kernel(joins_rows() ? runs_of(y.size, 1) : runs_of(1, x.size), {}, true);
    const CallShape whole{layer_.output.height, layer_.input.height};
    if (prices_.cycles_of(patched.work(whole)) * 20 > prices_.cycles_of(kernels[0].work(whole)) * 19)
      return kernels;
    // Where rows come singly, every window of a signal is copied, which may be the slower way.
    if (!joins_rows() && patched.scratch_bytes <= std::max(lean_scratch_bytes, kernels[0].scratch_bytes))
      kernels.clear();
    kernels.push_back(std::move(patched));
    std::ranges::stable_sort(kernels, {}, &Kernel::scratch_bytes);
    return kernels;
  }

 private:
  bool choose_tiles() {
    const bool is_depthwise = layer_.kind == ConvLayer::Kind::depthwise;
    const int64_t groups = is_depthwise ? 1 : layer_.groups, group_channels = layer_.output.channels / groups;
    const int64_t longest_stretch = layer_.output.width > 1  ? layer_.output.width
                                    : layer_.input.width > 1 ? 1
                                                             : layer_.output.height;
    tiling_ = {.is_depthwise = is_depthwise,
               .is_wide = sums_.is_wide,
               .ending = layer_.sum_bytes() > word_bytes ? Tiling::Ending::rounds_once
                                                         : Tiling::Ending::rounds_twice,
               .has_input_offsets = layer_.groups > 1,
               .has_pairs =
                   !is_depthwise && longest_stretch > 1 && step_bytes(bytes_) <= dialect_.most_offset_bytes(),
               .tap_bytes = is_depthwise ? tap_bytes() : 0,
               .input_step_bytes = step_bytes(bytes_),
               .output_step_bytes = bytes_.output.channels,
               .has_aligned_input = layer_.input.channels / groups % 2 == 0,
               .has_aligned_output = bytes_.output.row_bytes() % word_bytes == 0,
               .limits = {layer_.output_zero_point, layer_.clamp.min, layer_.clamp.max}};
    tiling_.channels = dialect_.tile_channels(tiling_, group_channels);
    if (tiling_.channels == 0) return false;
    tiling_.tiles = groups * ceil_div(group_channels, tiling_.channels);
    tiling_.last_tile_bytes = int64_t{layer_.output.channels - tiling_.channels} * value_bytes;
    return true;
  }

  int64_t tap_bytes() const { return int64_t{layer_.window.x.dilation} * bytes_.input.channels; }

  bool joins_columns() const {
    const WindowAxis& x = layer_.window.x;
    if (x.size == 1) return false;
    if (!tiling_.is_depthwise) return layer_.groups == 1 && x.dilation == 1;
    return x.size <= most_depthwise_run_taps && (x.size - 1) * tap_bytes() <= dialect_.most_offset_bytes() &&
           (x.dilation == 1 || skips_padding());
  }

  bool joins_rows() const {
    const auto& [y, x] = layer_.window;
    return !tiling_.is_depthwise && layer_.groups == 1 && y.size > 1 && y.dilation == 1 &&
           layer_.input.width == 1 && layer_.output.width == 1 && x.size == 1 && x.pad == 0;
  }

  // A list needs at least one run.
  bool skips_padding() const {
    const auto has_taps = [](const Stretches& kind) { return kind.rows > 0 && kind.columns > 0; };
    return !is_padded(bytes_) ||
           (layer_.input_zero_point == 0 && std::ranges::all_of(scan_.stretches({}), has_taps));
  }

  Runs runs_of(int rows, int columns, bool may_pair = true) const {
    Tiling tiling = tiling_;
    const int64_t taps = int64_t{rows} * columns;
    tiling.depth = taps * (layer_.input.channels / layer_.groups);
    tiling.has_hops = taps < window_taps(layer_);
    tiling.has_pairs = tiling.has_pairs && may_pair;
    return {rows, columns, tiling, tile_routine(dialect_, prices_, tiling)};
  }

  Kernel kernel(const Runs& inner, const Runs& edge, bool has_patch = false) const {
    const int64_t height = layer_.window.y.size, step = step_bytes(bytes_);
    const Runs& shortest = edge.routine.source ? edge : inner;
    const int64_t hops = window_taps(layer_) / shortest.rows / shortest.columns + 1;
    const int64_t list_words = height > rows_on_stack || hops > hops_on_stack ? height + 2 * hops : 0;
    const int64_t patch_words = has_patch ? ceil_div(filter_depth(layer_) * value_bytes, word_bytes) : 0;
    const int64_t padded_pixels = skips_padding() || inner.rows > 1
                                      ? 0
                                      : std::max<int64_t>((usual_padding_bytes / step + 1) / 2 * 2, 1);
    const int64_t padding_bytes =
        padded_pixels > 0
            ? (padded_pixels - 1) * step + (inner.columns - 1) * tap_bytes() + bytes_.input.channels
            : 0;
    const Constant weights = pack_tiles(dialect_, layer_, inner.tiling, sums_.biases);
    return {
        .name = fmt::format("{} 16x8 {}{}{}", dialect_.name(), tiling_.is_depthwise ? "depthwise" : "conv",
                            tiling_.is_wide ? ", 64-bit sums" : "", has_patch ? ", with a patch" : ""),
        .function = "snug_s16_conv",
        .parameters = {{"scan", scan_parameter(bytes_)},
                       {"inner", inner.parameter()},
                       {"edge", edge.parameter()},
                       {"padding_offset", weights.size_bytes()},
                       {"padded_pixels", padded_pixels},
                       {"list_words", list_words},
                       {"patch_words", patch_words},
                       {"zero_points", (layer_.input_zero_point & 0xffff) * int64_t{0x10001}}},
        .source = calling(runtime_source("s16/conv"), {inner.routine.source, edge.routine.source}),
        .weights = joined_constant({weights, padding_constant(layer_, round_up(padding_bytes, word_bytes))}),
        .scratch_bytes = word_bytes * (list_words + patch_words),
        .work = work_of(inner, edge, padded_pixels)};
  }

  std::function<Work(CallShape)> work_of(const Runs& inner, const Runs& edge, int64_t padded_pixels) const;

  const ConvLayer& layer_;
  const Prices& prices_;
  const TileDialect& dialect_;
  Sums sums_;
  Sliding bytes_ = in_bytes(layer_);
  Scan scan_{bytes_};
  Tiling tiling_;
};

// The driver's costs are instructions, fitted to GCC 12 at -O2.
std::function<Work(CallShape)> Planner::work_of(const Runs& inner, const Runs& edge,
                                                int64_t padded_pixels) const {
  const int64_t height = layer_.window.y.size, width = layer_.window.x.size;
  const Work patched =
      Work{50 + filter_depth(layer_) * 2 + 28 * height} + inner.routine.work(1, height / inner.rows);
  const auto of_stretch = [=](const Stretches& kind) {
    const Runs& runs = kind.columns < width ? edge : inner;
    if (!runs.routine.source || (runs.rows > 1 && kind.rows < height)) return kind.pixels * patched;
    const int64_t all = height / runs.rows * (width / runs.columns);
    const int64_t listed =
        padded_pixels > 0 ? all : int64_t{kind.rows} / runs.rows * (kind.columns / runs.columns);
    const int64_t longest =
        padded_pixels > 0 && (kind.rows < height || kind.columns < width) ? padded_pixels : kind.pixels;
    const auto part = [&](int64_t pixels) {
      return pixels > 0 ? Work{55 + 8 * height / runs.rows + 16 * all} + runs.routine.work(pixels, listed)
                        : Work{};
    };
    return kind.pixels / longest * part(longest) + part(kind.pixels % longest);
  };
  return [=, scan = scan_, input_height = layer_.input.height, run_rows = inner.rows](CallShape call) {
    // Of a signal's windows, those that straddle two bands.
    const int64_t band_rows = call.adjacent_input_rows;
    const double broken =
        band_rows < input_height
            ? std::min(static_cast<double>(run_rows - 1) / static_cast<double>(band_rows), 1.0)
            : 0;
    Work total = Work{45} + scaled(scan.strip_instructions(call), {1});
    for (const Stretches& kind : scan.stretches(call)) {
      const double share = kind.pixels == 1 && (band_rows < 2 * int64_t{run_rows}) ? broken : 0;
      total += scaled(kind.count * (1 - share), of_stretch(kind)) + scaled(kind.count * share, patched) +
               scaled(kind.count, {20 + 8 * int64_t{run_rows}});
    }
    return total;
  };
}

Kernels kernels_for(const ConvLayer& layer, const KernelLookup& lookup, const TileDialect& dialect) {
  if (layer.kind == ConvLayer::Kind::transposed) {
    if (layer.window.y.dilation > 1 || layer.window.x.dilation > 1 || layer.groups > 1) return {};
    return portable::phase_kernels(layer, lookup, portable::linear_kernel(layer));
  }
  if (layer.kind == ConvLayer::Kind::depthwise &&
      (layer.groups != layer.output.channels || layer.groups == 1))
    return kernels_for(as_ordinary_conv(layer), lookup, dialect);
  std::optional<Sums> sums = plan_sums(layer);
  return sums ? Planner(layer, lookup.prices, dialect, std::move(*sums)).kernels() : Kernels{};
}

// The sums are of stored inputs, so the zero point goes into the biases.
Kernel kernel_for(DenseRowsLayer layer, const Prices& prices, const TileDialect& dialect) {
  const ConvLayer& dense = layer.dense;
  if (layer.phase == Phase::finish) {
    layer.dense.bias = biases_for_stored_inputs(dense);
    return portable::linear_kernel(layer);
  }
  const int outputs = dense.output.channels;
  Tiling tiling = {.is_wide = dense.sum_bytes() > word_bytes,
                   .ending = Tiling::Ending::keeps_sums,
                   .has_hops = true,
                   .depth = dense.input.channels / layer.rows};
  // Tiles that overlapped would add to some sums twice.
  tiling.channels = dialect.tile_channels(tiling, outputs);
  while (outputs % tiling.channels != 0) --tiling.channels;
  tiling.tiles = outputs / tiling.channels;
  tiling.last_tile_bytes = int64_t{outputs - tiling.channels} * dense.sum_bytes();
  const Runs runs = {.tiling = tiling, .routine = tile_routine(dialect, prices, tiling)};
  return {.name = dialect.name() + " 16x8 dense rows",
          .function = "snug_s16_dense_rows",
          .parameters = {{"runs", runs.parameter()},
                         {"rows", layer.rows},
                         {"sums_bytes", outputs * dense.sum_bytes()}},
          .source = calling(runtime_source("s16/dense_rows"), {runs.routine.source}),
          .weights = pack_tiles(dialect, dense, tiling, {}),
          .work = [of_rows = runs.routine.work](CallShape call) {
            const auto part = [&](int64_t rows) {
              return rows > 0 ? Work{25 + 28 * rows} + of_rows(1, rows) : Work{};
            };
            return Work{20} + call.rows / dense_rows_at_once * part(dense_rows_at_once) +
                   part(call.rows % dense_rows_at_once);
          }};
}

}  // namespace

Kernels product_kernels(const Layer& layer, const KernelLookup& lookup, const TileDialect& dialect) {
  if (const auto* conv = std::get_if<ConvLayer>(&layer); conv != nullptr && is_16x8(*conv))
    return kernels_for(*conv, lookup, dialect);
  if (const auto* rows = std::get_if<DenseRowsLayer>(&layer); rows != nullptr && is_16x8(rows->dense))
    return {kernel_for(*rows, lookup.prices, dialect)};
  return {};
}

}  // namespace snugc::s16
