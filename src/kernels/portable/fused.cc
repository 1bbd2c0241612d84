// The driver of a block, around the CPU's own kernels for its layers.
#include <algorithm>

#include "base/text.h"
#include "kernels/filters.h"
#include "kernels/parameters.h"
#include "kernels/portable/portable.h"
#include "kernels/stages.h"

namespace snugc::portable {
namespace {

constexpr int tile_widths[] = {1, 2, 4, 8, 16};

// Of the driver.
constexpr Work tile_work{90};
constexpr Work window_row_work{45};
constexpr Work stage_call_work{30};

int64_t patch_bytes(const ConvLayer& layer) { return filter_depth(layer) * layer.value_bytes(); }

// The same weights, over other images.
Kernels on_images(const KernelLookup& lookup, ConvLayer layer, const Sliding& sliding) {
  static_cast<Sliding&>(layer) = sliding;
  return lookup.find_stages(std::move(layer));
}

// Any number of pixels up to `most`, as one to a row, from patches that lie back to back.
Kernels on_pixels(const KernelLookup& lookup, const ConvLayer& layer, int most) {
  return on_images(lookup, layer,
                   {{most, 1, static_cast<int>(filter_depth(layer))}, {most, 1, layer.output.channels}, {}});
}

// One row of `columns` outputs, from a window that is wide enough for `tile_columns`.
Kernels on_window(const KernelLookup& lookup, const ConvLayer& layer, int tile_columns, int columns) {
  Window window = layer.window;
  window.y.pad = window.x.pad = 0;
  return on_images(lookup, layer,
                   {{window.y.span(), span_of(window.x, tile_columns), layer.input.channels},
                    {1, columns, layer.output.channels},
                    window});
}

// The candidates of each layer, for one width of tile.
struct Stages {
  int tile_columns = 1;
  Kernels first, second, ragged, third;
};

// The fastest whose scratch is small beside the window.
const Kernel* pick(const KernelLookup& lookup, const Kernels& kernels, int64_t rows, int64_t window_bytes) {
  if (kernels.empty()) return nullptr;
  return &*std::ranges::min_element(kernels, {}, [&](const Kernel& kernel) {
    return std::pair(std::max(kernel.scratch_bytes, window_bytes / 8),
                     lookup.cycles_of(kernel, {rows, rows}));
  });
}

struct Chosen {
  const Kernel *first, *second, *ragged, *third;
};

// Along one row of the image: the cost of each kind of window row, and of an output row.
struct RowCosts {
  Work tiles, computed, loaded, slid, output;
};

RowCosts row_costs(const KernelLookup& lookup, const BlockLayer& block, int tile_columns,
                   const Chosen& chosen) {
  const WindowAxis& x = block.second.window.x;
  const int64_t pixel_bytes = block.second.input_pixel_bytes();
  RowCosts costs;
  for (int column = 0; column < block.second.output.width; column += tile_columns) {
    const int columns = std::min(tile_columns, block.second.output.width - column);
    const int shared = column > 0 ? shared_by(x) : 0;
    const int left = column * x.stride - x.pad;
    const int64_t pixels =
        intersection({left + shared, left + span_of(x, columns)}, {0, block.second.input.width}).size();
    costs.tiles += tile_work;
    costs.slid += window_row_work + lookup.copy_work(shared * pixel_bytes);
    costs.loaded += lookup.copy_work(pixels * pixel_bytes);
    if (pixels > 0) costs.computed += 2 * stage_call_work + chosen.first->work({pixels, pixels});
    if (!is_pointwise(block.first)) {
      const int lines = block.first.window.y.size;
      costs.computed +=
          Work{100} +
          lines * (Work{40} + pixels * (Work{40} + lookup.copy_work(patch_bytes(block.first) / lines)));
    }
    costs.output += 2 * stage_call_work +
                    (columns == tile_columns ? chosen.second : chosen.ragged)->work({1, 1}) +
                    (chosen.third ? chosen.third->work({columns, columns})
                                  : lookup.copy_work(int64_t{columns} * block.second.output_pixel_bytes()));
  }
  return costs;
}

std::function<Work(CallShape)> cost_model(const WindowAxis& y, Tiling tiling, int height,
                                          int64_t computed_rows, const RowCosts& row) {
  const int saved = tiling.saves_rows ? shared_by(y) : 0;
  const int64_t tiles = ceil_div(height, tiling.rows);
  const int64_t window_rows = int64_t{height} * y.stride + tiles * shared_by(y);
  const Work image = tiles * row.tiles + window_rows * row.slid + computed_rows * row.computed +
                     height * ((saved + std::min(saved, y.stride)) * row.loaded + row.output);
  return [=](CallShape call) { return tile_work + call.rows * image / height; };
}

Kernel fused_kernel(const KernelLookup& lookup, const BlockLayer& block, const Stages& stages,
                    Tiling tiling) {
  const ConvLayer& second = block.second;
  const int columns = stages.tile_columns;
  const int window_columns = span_of(second.window.x, columns);
  const int64_t window_bytes =
      round_up(int64_t{span_of(second.window.y, tiling.rows)} * window_columns * second.input_pixel_bytes(),
               word_bytes);
  const int64_t patches_bytes =
      is_pointwise(block.first) ? 0 : int64_t{window_columns} * patch_bytes(block.first);
  const int64_t staging_bytes =
      round_up(std::max(patches_bytes, int64_t{columns} * second.output_pixel_bytes()), word_bytes);
  const Chosen chosen = {pick(lookup, stages.first, int64_t{columns} * second.window.x.stride, window_bytes),
                         pick(lookup, stages.second, 1, window_bytes),
                         pick(lookup, stages.ragged, 1, window_bytes),
                         pick(lookup, stages.third, columns, window_bytes)};

  StagedKernel assembly("common", "fused");
  assembly.add("first", chosen.first);
  assembly.add("second", chosen.second);
  assembly.add("ragged", chosen.ragged);
  assembly.add("third", chosen.third);
  Kernel kernel = assembly.finish(
      fmt::format("fused {}x{}{}", tiling.rows, columns, tiling.saves_rows ? "" : ", recomputing"),
      {{"first_window", window_parameter(block.first)},
       {"second_window", window_parameter(second)},
       {"in_bytes", block.first.input_pixel_bytes()},
       {"window_bytes", second.input_pixel_bytes()},
       {"second_bytes", second.output_pixel_bytes()},
       {"out_bytes", (block.third ? *block.third : second).output_pixel_bytes()},
       {"in_zero_point", learned(block.first.input_zero_point)},
       {"window_zero_point", learned(second.input_zero_point)},
       {"tile_rows", tiling.rows},
       {"tile_columns", columns},
       {"saved_rows", tiling.saves_rows ? shared_by(second.window.y) : 0},
       {"staging", window_bytes},
       {"stage_scratch", window_bytes + staging_bytes},
       {"gathers", !is_pointwise(block.first)}},
      window_bytes + staging_bytes);
  kernel.tile_rows = tiling.rows;
  kernel.state_bytes = saved_bytes(second, tiling);
  kernel.work = cost_model(second.window.y, tiling, second.output.height, computed_rows(second, tiling),
                           row_costs(lookup, block, columns, chosen));
  return kernel;
}

std::vector<Stages> stages_for(const KernelLookup& lookup, const BlockLayer& block) {
  const ConvLayer& second = block.second;
  const int most_columns = std::ranges::max(tile_widths);
  Stages stages;
  stages.first = on_pixels(lookup, block.first, span_of(second.window.x, most_columns));
  if (block.third) stages.third = on_pixels(lookup, *block.third, most_columns);

  std::vector<Stages> all;
  for (const int columns : tile_widths) {
    if (2 * columns > second.output.width + 1) break;
    const int rest = second.output.width % columns;
    stages.tile_columns = columns;
    stages.second = on_window(lookup, second, columns, columns);
    stages.ragged = rest == 0 ? Kernels{} : on_window(lookup, second, columns, rest);
    all.push_back(stages);
  }
  return all;
}

}  // namespace

Kernels kernels_for(const BlockLayer& layer, const KernelLookup& lookup) {
  const std::vector<Stages> widths = stages_for(lookup, layer);
  Kernels kernels;
  for (const Tiling tiling : layer.tilings) {
    for (const Stages& stages : widths) kernels.push_back(fused_kernel(lookup, layer, stages, tiling));
  }
  return kernels;
}

}  // namespace snugc::portable
