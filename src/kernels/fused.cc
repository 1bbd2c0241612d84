#include "kernels/fused.h"

#include <algorithm>

#include "base/text.h"
#include "kernels/stages.h"

namespace snugc {
namespace {

constexpr int tile_widths[] = {1, 2, 4, 8, 16};

// Instruction counts of the driver on a Cortex-M4.
constexpr int64_t tile_cycles = 90;
constexpr int64_t window_row_cycles = 45;
constexpr int64_t stage_call_cycles = 30;

int span_of(const WindowAxis& axis, int outputs) { return (outputs - 1) * axis.stride + axis.span(); }

// What neighbouring windows have in common.
int shared_by(const WindowAxis& axis) { return span_of(axis, 0); }

int patch_values(const Sliding& layer) {
  return layer.window.y.size * layer.window.x.size * layer.input.channels;
}

int64_t patch_bytes(const BlockLayer& layer) { return int64_t{patch_values(layer)} * layer.value_bytes; }

// Any number of pixels up to `most`, as one to a row, from patches that lie back to back.
std::vector<Kernel> on_pixels(const BlockLayer& layer, int most) {
  return layer.kernels({{most, 1, patch_values(layer)}, {most, 1, layer.output.channels}, {}});
}

// One row of `columns` outputs, from a window that is wide enough for `tile_columns`.
std::vector<Kernel> on_window(const BlockLayer& layer, int tile_columns, int columns) {
  Window window = layer.window;
  window.y.pad = window.x.pad = 0;
  return layer.kernels({{window.y.span(), span_of(window.x, tile_columns), layer.input.channels},
                        {1, columns, layer.output.channels},
                        window});
}

// The candidates of each layer, for one width of tile.
struct Stages {
  int tile_columns = 1;
  std::vector<Kernel> first, second, ragged, third;
};

// The fastest whose scratch is small beside the window.
const Kernel* pick(const std::vector<Kernel>& kernels, int64_t rows, int64_t window_bytes) {
  if (kernels.empty()) return nullptr;
  return &*std::ranges::min_element(kernels, {}, [&](const Kernel& kernel) {
    return std::pair(std::max(kernel.scratch_bytes, window_bytes / 8), kernel.cycles({rows, rows}));
  });
}

struct Chosen {
  const Kernel *first, *second, *ragged, *third;
};

// Along one row of the image: the cost of each kind of window row, and of an output row.
struct RowCosts {
  int64_t tiles = 0, computed = 0, loaded = 0, slid = 0, output = 0;
};

RowCosts row_costs(const KernelSet& tuned, const Block& block, int tile_columns, const Chosen& chosen) {
  const WindowAxis& x = block.second.window.x;
  const int64_t pixel_bytes = block.second.input_pixel_bytes();
  RowCosts costs;
  for (int column = 0; column < block.second.output.width; column += tile_columns) {
    const int columns = std::min(tile_columns, block.second.output.width - column);
    const int shared = column > 0 ? shared_by(x) : 0;
    const int left = column * x.stride - x.pad;
    const int64_t pixels =
        intersection({left + shared, left + span_of(x, columns)}, {0, block.second.input.width}).size();
    costs.tiles += tile_cycles;
    costs.slid += window_row_cycles + tuned.copy_cycles(shared * pixel_bytes);
    costs.loaded += tuned.copy_cycles(pixels * pixel_bytes);
    if (pixels > 0) costs.computed += 2 * stage_call_cycles + chosen.first->cycles({pixels, pixels});
    if (!is_pointwise(block.first)) {
      const int lines = block.first.window.y.size;
      costs.computed +=
          100 + lines * (40 + pixels * (40 + tuned.copy_cycles(patch_bytes(block.first) / lines)));
    }
    costs.output += 2 * stage_call_cycles +
                    (columns == tile_columns ? chosen.second : chosen.ragged)->cycles({1, 1}) +
                    (chosen.third ? chosen.third->cycles({columns, columns})
                                  : tuned.copy_cycles(int64_t{columns} * block.second.output_pixel_bytes()));
  }
  return costs;
}

std::function<int64_t(CallShape)> cost_model(const WindowAxis& y, Tiling tiling, int height,
                                             int64_t computed_rows, const RowCosts& row) {
  const int saved = tiling.saves_rows ? shared_by(y) : 0;
  const int64_t tiles = ceil_div(height, tiling.rows);
  const int64_t window_rows = int64_t{height} * y.stride + tiles * shared_by(y);
  const int64_t image_cycles = tiles * row.tiles + window_rows * row.slid + computed_rows * row.computed +
                               height * ((saved + std::min(saved, y.stride)) * row.loaded + row.output);
  return [=](CallShape call) { return tile_cycles + image_cycles * call.rows / height; };
}

int64_t computed_rows(const BlockLayer& second, Tiling tiling) {
  int64_t rows = 0;
  for (int row = 0; row < second.output.height; row += tiling.rows) {
    rows += first_layer_rows(second, tiling, {row, std::min(row + tiling.rows, second.output.height)}).size();
  }
  return rows;
}

Kernel fused_kernel(const KernelSet& tuned, const Block& block, const Stages& stages, Tiling tiling) {
  const BlockLayer& second = block.second;
  const int columns = stages.tile_columns;
  const int window_columns = span_of(second.window.x, columns);
  const int64_t window_bytes =
      round_up(int64_t{span_of(second.window.y, tiling.rows)} * window_columns * second.input_pixel_bytes(),
               word_bytes);
  const int64_t patches_bytes =
      is_pointwise(block.first) ? 0 : int64_t{window_columns} * patch_bytes(block.first);
  const int64_t staging_bytes =
      round_up(std::max(patches_bytes, int64_t{columns} * second.output_pixel_bytes()), word_bytes);
  const Chosen chosen = {pick(stages.first, int64_t{columns} * second.window.x.stride, window_bytes),
                         pick(stages.second, 1, window_bytes), pick(stages.ragged, 1, window_bytes),
                         pick(stages.third, columns, window_bytes)};

  StagedKernel assembly("common", "fused");
  assembly.add("first", chosen.first);
  assembly.add("second", chosen.second);
  assembly.add("ragged", chosen.ragged);
  assembly.add("third", chosen.third);
  Kernel kernel = assembly.finish(
      fmt::format("fused {}x{}{}", tiling.rows, columns, tiling.saves_rows ? "" : ", recomputing"),
      {{"first_window", window_initializer(block.first)},
       {"second_window", window_initializer(second)},
       {"in_bytes", block.first.input_pixel_bytes()},
       {"window_bytes", second.input_pixel_bytes()},
       {"second_bytes", second.output_pixel_bytes()},
       {"out_bytes", (block.third ? *block.third : second).output_pixel_bytes()},
       {"in_zero_point", block.first.input_zero_point},
       {"window_zero_point", second.input_zero_point},
       {"tile_rows", tiling.rows},
       {"tile_columns", columns},
       {"saved_rows", tiling.saves_rows ? shared_by(second.window.y) : 0},
       {"staging", window_bytes},
       {"stage_scratch", window_bytes + staging_bytes},
       {"gathers", !is_pointwise(block.first)}},
      window_bytes + staging_bytes);
  kernel.cycles = cost_model(second.window.y, tiling, second.output.height, computed_rows(second, tiling),
                             row_costs(tuned, block, columns, chosen));
  return kernel;
}

std::vector<Stages> stages_for(const Block& block) {
  const BlockLayer& second = block.second;
  const int most_columns = std::ranges::max(tile_widths);
  Stages stages;
  stages.first = on_pixels(block.first, span_of(second.window.x, most_columns));
  if (block.third) stages.third = on_pixels(*block.third, most_columns);

  std::vector<Stages> all;
  for (const int columns : tile_widths) {
    if (2 * columns > second.output.width + 1) break;
    const int rest = second.output.width % columns;
    stages.tile_columns = columns;
    stages.second = on_window(second, columns, columns);
    stages.ragged = rest == 0 ? std::vector<Kernel>() : on_window(second, columns, rest);
    all.push_back(stages);
  }
  return all;
}

}  // namespace

bool is_pointwise(const BlockLayer& layer) {
  const auto is_plain = [](const WindowAxis& axis) {
    return axis.size == 1 && axis.stride == 1 && axis.pad == 0;
  };
  return layer.groups == 1 && is_plain(layer.window.y) && is_plain(layer.window.x) &&
         layer.input.height == layer.output.height && layer.input.width == layer.output.width;
}

bool can_fuse(const BlockLayer& first, const BlockLayer& second) {
  constexpr int least_width = 4;
  // Beyond this, a window is no smaller than rows are, and its sizes could leave 32 bits.
  const auto is_modest = [](const BlockLayer& layer) {
    return layer.window.y.span() <= 64 && layer.window.x.span() <= 64 && layer.input.channels <= 1 << 12;
  };
  return first.groups == 1 && is_modest(first) && is_modest(second) && shared_by(second.window.y) >= 0 &&
         shared_by(second.window.x) >= 0 && second.output.width >= least_width;
}

Range first_layer_rows(const Sliding& second, Tiling tiling, Range output_rows) {
  const WindowAxis& y = second.window.y;
  const int saved = tiling.saves_rows && output_rows.first > 0 ? shared_by(y) : 0;
  return intersection(
      {output_rows.first * y.stride - y.pad + saved, (output_rows.end - 1) * y.stride - y.pad + y.span()},
      {0, second.input.height});
}

std::vector<FusedKernels> fused_kernels(const KernelSet& tuned, const Block& block,
                                        const std::vector<Tiling>& tilings) {
  const BlockLayer& second = block.second;
  const WindowAxis& x = second.window.x;
  const int64_t columns =
      intersection({-x.pad, span_of(x, second.output.width) - x.pad}, {0, second.input.width}).size();
  const std::vector<Stages> widths = stages_for(block);
  std::vector<FusedKernels> all;
  for (const Tiling tiling : tilings) {
    if (!tiling.saves_rows && (shared_by(second.window.y) == 0 || tiling.rows > second.output.height))
      continue;
    FusedKernels fused{
        tiling,
        tiling.saves_rows ? shared_by(second.window.y) * second.input.row_bytes() * second.value_bytes : 0,
        computed_rows(second, tiling) * columns * second.input.channels * patch_values(block.first)};
    for (const Stages& stages : widths) fused.kernels.push_back(fused_kernel(tuned, block, stages, tiling));
    all.push_back(std::move(fused));
  }
  return all;
}

}  // namespace snugc
