#include "whole_windows.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "hop/window.h"
#include "ops/interpreter.h"
#include "ops/scaling.h"
#include "rewrite/carry.h"
#include "run/values.h"
#include "support/graph_builder.h"

namespace snugc {

Runs random_hops(const Graph& windowed, uint64_t seed) {
  Runs runs(std::min<int64_t>(windowed.window.value().rows / windowed.window.value().hop_rows, 24) + 3);
  for (size_t run = 0; run < runs.size(); ++run) runs[run] = random_inputs(windowed, 100 * seed + run);
  return runs;
}

Runs on_whole_windows(const Graph& model, int axis, const Runs& hops) {
  const Tensor& input = model.tensors[model.inputs[0]];
  const int64_t slabs = around_axis(input.shape, axis).outer, slab_bytes = input.size_bytes() / slabs;
  Bytes window = zeros_like(input).all_bytes();
  Runs windows;
  for (const std::vector<Bytes>& hop : hops) {
    const int64_t bytes = std::ssize(hop[0]) / slabs;
    for (int64_t slab = 0; slab < slabs; ++slab) {
      const auto start = window.begin() + slab * slab_bytes;
      std::copy_n(hop[0].begin() + slab * bytes, bytes, std::shift_left(start, start + slab_bytes, bytes));
    }
    windows.push_back({window});
  }
  return interpret_each(model, windows);
}

void expect_equal(const Graph& model, const Runs& actual, const Runs& expected) {
  for (size_t run = 0; run < expected.size(); ++run) {
    for (size_t index = 0; index < model.outputs.size(); ++index) {
      const Tensor& output = model.tensors[model.outputs[index]];
      const Bytes &got = actual.at(run).at(index), &wanted = expected[run][index];
      if (got == wanted) continue;
      ASSERT_EQ(output.type, DType::float32) << "run " << run << ", output " << index;
      for (int64_t at = 0; at < element_count(output.shape); ++at) {
        const double value = element(output.type, wanted, at);
        ASSERT_NEAR(element(output.type, got, at), value, 1e-4 * std::max(std::abs(value), 1.0))
            << "run " << run;
      }
    }
  }
}

}  // namespace snugc
