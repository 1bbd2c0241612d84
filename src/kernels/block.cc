#include "kernels/block.h"

#include "kernels/filters.h"

namespace snugc {

bool can_fuse(const ConvLayer& first, const ConvLayer& second) {
  constexpr int least_width = 4;
  // Beyond this, a window is no smaller than rows are, and its sizes could leave 32 bits.
  const auto is_modest = [](const ConvLayer& layer) {
    return layer.window.y.span() <= 64 && layer.window.x.span() <= 64 && layer.input.channels <= 1 << 12;
  };
  // The driver fills padding with one byte.
  const auto pads_by_bytes = [](const ConvLayer& layer) {
    return layer.value_bytes() == 1 || layer.input_zero_point == 0;
  };
  return pads_by_bytes(first) && pads_by_bytes(second) && first.groups == 1 && is_modest(first) &&
         is_modest(second) && shared_by(second.window.y) >= 0 && shared_by(second.window.x) >= 0 &&
         second.output.width >= least_width;
}

bool can_tile(const Sliding& second, Tiling tiling) {
  return tiling.saves_rows || (shared_by(second.window.y) > 0 && tiling.rows <= second.output.height);
}

Range first_layer_rows(const Sliding& second, Tiling tiling, Range output_rows) {
  const WindowAxis& y = second.window.y;
  const int saved = tiling.saves_rows && output_rows.first > 0 ? shared_by(y) : 0;
  return intersection(
      {output_rows.first * y.stride - y.pad + saved, (output_rows.end - 1) * y.stride - y.pad + y.span()},
      {0, second.input.height});
}

int64_t computed_rows(const Sliding& second, Tiling tiling) {
  int64_t rows = 0;
  for (int row = 0; row < second.output.height; row += tiling.rows) {
    rows += first_layer_rows(second, tiling, {row, std::min(row + tiling.rows, second.output.height)}).size();
  }
  return rows;
}

int64_t first_layer_macs(const BlockLayer& block, Tiling tiling) {
  const ConvLayer& second = block.second;
  const WindowAxis& x = second.window.x;
  const int64_t columns =
      intersection({-x.pad, span_of(x, second.output.width) - x.pad}, {0, second.input.width}).size();
  return computed_rows(second, tiling) * columns * second.input.channels * filter_depth(block.first);
}

int64_t saved_bytes(const ConvLayer& second, Tiling tiling) {
  return tiling.saves_rows ? shared_by(second.window.y) * second.input.row_bytes() * second.value_bytes() : 0;
}

}  // namespace snugc
