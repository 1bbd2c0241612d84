#include "kernels/helium/walk.h"

#include <algorithm>
#include <map>

#include "base/integers.h"

namespace snugc::helium {
namespace {

// The outputs that have all their taps.
Range inner_outputs(const WindowAxis& axis, int input_extent, int output_extent) {
  const Range inner = intersection(
      {ceil_div(axis.pad, axis.stride), floor_div(input_extent - axis.span() + axis.pad, axis.stride) + 1},
      {0, output_extent});
  return inner.empty() ? Range{} : inner;
}

Range inner_columns(const Sliding& sliding) {
  return inner_outputs(sliding.window.x, sliding.input.width, sliding.output.width);
}

Range inner_rows(const Sliding& sliding) {
  return inner_outputs(sliding.window.y, sliding.input.height, sliding.output.height);
}

// How many of the other outputs have each number of taps.
std::map<int, int> outer_outputs(const WindowAxis& axis, int input_extent, int output_extent) {
  const Range inner = inner_outputs(axis, input_extent, output_extent);
  std::map<int, int> counts;
  for (const Range side : {Range{0, inner.first}, Range{inner.end, output_extent}}) {
    for (int64_t index = side.first; index < side.end; ++index) {
      const int64_t origin = index * axis.stride - axis.pad;
      const Range inside{ceil_div(-origin, axis.dilation), ceil_div(input_extent - origin, axis.dilation)};
      ++counts[static_cast<int>(intersection(inside, {0, axis.size}).size())];
    }
  }
  return counts;
}

bool is_signal(const Sliding& sliding) {
  return sliding.input.width == 1 && sliding.output.width == 1 && !inner_columns(sliding).empty();
}

}  // namespace

int64_t step_bytes(const Sliding& sliding) {
  return int64_t{sliding.input.channels} * (is_signal(sliding) ? sliding.window.y : sliding.window.x).stride;
}

bool is_padded(const Sliding& sliding) {
  return inner_rows(sliding).size() < sliding.output.height ||
         inner_columns(sliding).size() < sliding.output.width;
}

std::string walk_initializer(const Sliding& sliding) {
  return braced({{"window", window_initializer(sliding)},
                 {"input_pixel_bytes", sliding.input.channels},
                 {"output_pixel_bytes", sliding.output.channels},
                 {"step_bytes", step_bytes(sliding)},
                 {"inner_first", inner_columns(sliding).first},
                 {"inner_end", inner_columns(sliding).end},
                 {"is_signal", is_signal(sliding)}});
}

Walk::Walk(const Sliding& sliding) : sliding_(sliding) {
  const auto& [y, x] = sliding.window;
  std::map<int, int> rows = outer_outputs(y, sliding.input.height, sliding.output.height);
  if (!inner_rows(sliding).empty()) rows[y.size] = static_cast<int>(inner_rows(sliding).size());
  const std::map<int, int> edges = outer_outputs(x, sliding.input.width, sliding.output.width);
  const int64_t inner_pixels = inner_columns(sliding).size();
  for (const auto& [row_taps, row_count] : rows) {
    const double share = static_cast<double>(row_count) / sliding.output.height;
    if (inner_pixels > 0) in_one_row_.push_back({share, inner_pixels, row_taps, x.size});
    for (const auto& [column_taps, pixels] : edges) {
      in_one_row_.push_back({share * pixels, 1, row_taps, column_taps});
    }
  }
}

double Walk::strips(CallShape call) const {
  if (!is_signal(sliding_)) return static_cast<double>(call.rows);
  double count = 0;
  for (const Stretches& kind : stretches(call)) count += kind.count;
  return count;
}

std::vector<Stretches> Walk::stretches(CallShape call) const {
  std::vector<Stretches> all = in_one_row_;
  for (Stretches& kind : all) kind.count *= static_cast<double>(call.rows);
  const WindowAxis& y = sliding_.window.y;
  if (!is_signal(sliding_) || all.back().rows < y.size || call.adjacent_input_rows <= y.span()) return all;

  // Windows within one run of adjacent rows make one stretch. Those that straddle two runs go singly.
  const double rows = all.back().count;
  const auto run_rows = static_cast<double>(call.adjacent_input_rows);
  const bool has_seams = call.adjacent_input_rows < sliding_.input.height;
  const double straddling = has_seams ? rows * (y.span() - 1) / run_rows : 0;
  const double runs = std::max(1.0, rows * y.stride / run_rows);
  all.back().count = straddling;
  all.push_back({runs, std::max<int64_t>(1, static_cast<int64_t>((rows - straddling) / runs)), y.size, 1});
  all.back().count = (rows - straddling) / static_cast<double>(all.back().pixels);
  return all;
}

double Walk::strip_instructions(CallShape call) const {
  const bool is_banded = call.adjacent_input_rows < sliding_.input.height;
  return strips(call) * (60 + sliding_.window.y.size * (is_banded ? 18 : 8));
}

}  // namespace snugc::helium
