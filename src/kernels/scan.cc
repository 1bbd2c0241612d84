#include "kernels/scan.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "base/integers.h"
#include "kernels/parameters.h"

namespace snugc {
namespace {

// Consecutive outputs along an axis that have the same taps inside the image.
struct Run {
  Range outputs;
  Range taps;
};

std::vector<Run> runs_along(const WindowAxis& axis, int input_extent, int output_extent) {
  std::vector<Run> runs;
  for (int64_t index = 0; index < output_extent; ++index) {
    const int64_t origin = index * axis.stride - axis.pad;
    const Range inside{ceil_div(-origin, axis.dilation), ceil_div(input_extent - origin, axis.dilation)};
    Range taps = intersection(inside, {0, axis.size});
    if (taps.empty()) taps = {};
    if (runs.empty() || runs.back().taps != taps) runs.push_back({{index, index}, taps});
    ++runs.back().outputs.end;
  }
  return runs;
}

std::vector<Run> column_runs(const Sliding& sliding) {
  return runs_along(sliding.window.x, sliding.input.width, sliding.output.width);
}

std::vector<Run> row_runs(const Sliding& sliding) {
  return runs_along(sliding.window.y, sliding.input.height, sliding.output.height);
}

bool has_all_taps(const std::vector<Run>& runs, const WindowAxis& axis) {
  return runs.size() == 1 && runs.front().taps.size() == axis.size;
}

bool is_signal(const Sliding& sliding) {
  return sliding.input.width == 1 && sliding.output.width == 1 && sliding.window.x.size == 1 &&
         sliding.window.x.pad == 0;
}

Parameter stretches_parameter(const Sliding& sliding) {
  const WindowAxis& x = sliding.window.x;
  Parameter::List stretches;
  for (const auto& [outputs, taps] : column_runs(sliding)) {
    const int64_t column = taps.empty() ? 0 : outputs.first * x.stride - x.pad + taps.first * x.dilation;
    stretches.emplace_back(
        Parameter::List{outputs.size(), taps.first, taps.size(), column * sliding.input.channels});
  }
  stretches.emplace_back(Parameter::List(4, 0));
  return pointer_to("snug_scan_stretch", std::move(stretches));
}

}  // namespace

int64_t step_bytes(const Sliding& sliding) {
  // With a stride beyond the image, no stretch of two pixels has a tap in it, so any step will do.
  const int stride = is_signal(sliding) ? std::min(sliding.window.y.stride, sliding.input.height)
                                        : std::min(sliding.window.x.stride, sliding.input.width);
  return int64_t{sliding.input.channels} * stride;
}

bool is_padded(const Sliding& sliding) {
  return !has_all_taps(row_runs(sliding), sliding.window.y) ||
         !has_all_taps(column_runs(sliding), sliding.window.x);
}

Parameter scan_parameter(const Sliding& sliding) {
  return Fields{
      {"window", window_parameter(sliding)},         {"stretches", stretches_parameter(sliding)},
      {"input_pixel_bytes", sliding.input.channels}, {"output_pixel_bytes", sliding.output.channels},
      {"step_bytes", step_bytes(sliding)},           {"is_signal", is_signal(sliding)}};
}

Work scaled(double count, const Work& work) {
  return work.with({}, [count](int64_t x, int64_t /*none*/) -> int64_t {
    return std::llround(count * static_cast<double>(x));
  });
}

Scan::Scan(const Sliding& sliding) : sliding_(sliding) {
  // Ordered so that rows with all their taps come last.
  std::map<int, double> row_shares;
  for (const auto& [outputs, taps] : row_runs(sliding)) {
    row_shares[static_cast<int>(taps.size())] += static_cast<double>(outputs.size()) / sliding.output.height;
  }
  const std::vector<Run> columns = column_runs(sliding);
  for (const auto& [rows, share] : row_shares) {
    for (const auto& [outputs, taps] : columns) {
      in_one_row_.push_back({share, outputs.size(), rows, static_cast<int>(taps.size())});
    }
  }
}

double Scan::strips(CallShape call) const {
  if (!is_signal(sliding_)) return static_cast<double>(call.rows);
  double count = 0;
  for (const Stretches& kind : stretches(call)) count += kind.count;
  return count;
}

std::vector<Stretches> Scan::stretches(CallShape call) const {
  std::vector<Stretches> all = in_one_row_;
  for (Stretches& kind : all) kind.count *= static_cast<double>(call.rows);
  const WindowAxis& y = sliding_.window.y;
  if (!is_signal(sliding_) || all.back().rows < y.size || call.adjacent_input_rows < y.span() + y.stride)
    return all;

  // Windows that straddle two runs of adjacent rows go singly. The others make stretches, which the ends
  // of the call cut again.
  double rows = std::exchange(all.back().count, 0);
  double count = 1;
  if (call.adjacent_input_rows < sliding_.input.height) {
    const double period = static_cast<double>(call.adjacent_input_rows) / y.stride;
    const double unbroken = static_cast<double>(call.adjacent_input_rows - y.span() + 1) / y.stride;
    count = (rows + unbroken - 1) / period;
    all.back().count = rows * (1 - unbroken / period);
    rows -= all.back().count;
  }
  count = std::min(count, rows);
  const double shorter = std::floor(rows / count);
  const double longer_count = rows - shorter * count;
  all.push_back({count - longer_count, std::llround(shorter), y.size, 1});
  all.push_back({longer_count, std::llround(shorter) + 1, y.size, 1});
  return all;
}

double Scan::strip_instructions(CallShape call) const {
  const bool is_banded = call.adjacent_input_rows < sliding_.input.height;
  return strips(call) * (75 + sliding_.window.y.size * (is_banded ? 24 : 16));
}

}  // namespace snugc
