// Kernels that are a driver in runtime/common around one tuned loop. The drivers' costs are instructions,
// fitted to GCC 12 at -O2.
#pragma once

#include <cstdint>
#include <string>

#include "kernels/layers.h"
#include "program/kernel.h"

namespace snugc {

// Sums a cost over the runs of adjacent rows in a call.
template <typename Cost>
Work over_adjacent_rows(CallShape call, Cost cost_of_rows) {
  const int64_t rest = call.rows % call.adjacent_input_rows;
  return call.rows / call.adjacent_input_rows * cost_of_rows(call.adjacent_input_rows) +
         (rest > 0 ? cost_of_rows(rest) : Work{});
}

// The cycles of one call of a loop, which takes elements in groups, and then any others singly.
struct LoopCost {
  int64_t per_call = 0;
  int64_t group_elements = 1;
  int64_t per_group = 0;
  int64_t per_single = 0;      // 0 if the last group takes them instead
  int64_t per_tap = 0;         // for each group, and each pixel or tap that goes into it
  int64_t per_window_row = 0;  // likewise

  Work of_call(int64_t elements, int64_t taps = 0, int64_t window_rows = 0) const;
};

struct InnerLoop {
  std::string name;  // of the kernel, for reports
  std::string function;
  SourceRef source;
  Constant weights;
  LoopCost cost;
};

Kernel pairs_kernel(const BinaryLayer& layer, const InnerLoop& loop);
Kernel map_kernel(int64_t row_elements, const InnerLoop& loop);
// `loop.cost` is that of one output.
Kernel dots_kernel(const PartialDenseLayer& layer, const InnerLoop& loop);

// `rows` rows of `row_pixels` pixels go into an int32 for each channel.
struct PixelFold {
  int64_t rows = 1;
  int64_t row_pixels = 1;
  int64_t channels = 1;
  int value_bytes = 1;
  bool takes_maximum = false;
};
Kernel fold_kernel(const PixelFold& fold, const InnerLoop& loop);
Kernel fold_kernel(const FoldLayer& layer, const InnerLoop& loop);  // of int8

bool suits_pool_driver(const PoolLayer& layer);
// Whether the driver, and sums of 16 bits, can take a pool of int8.
bool suits_pooling(const PoolLayer& layer);
// For a pool, `loop.cost` is that of one pixel.
Kernel pooling_kernel(const PoolLayer& layer, const InnerLoop& loop);

// For each output row and then each column: the input's index, and for bilinear the next one and its share.
Constant tap_table(const ResizeLayer& layer);
bool blends_int8(const ResizeLayer& layer);
// `loop.cost` is that of a row, but for each pixel's own.
Kernel bilinear_kernel(const ResizeLayer& layer, const InnerLoop& loop, Work per_pixel);

// Whether the table only turns int8 into uint8, or back.
bool flips_signs(const LookupLayer& layer);

}  // namespace snugc
