#include "portable/partial_dense.h"

void snug_partial_dense(const snug_partial_dense_params *p, const snug_call *call) {
  static const uint32_t no_biases[8] = {0};
  const ptrdiff_t depth = (ptrdiff_t)p->rows * p->row_depth;
  uint32_t *const totals = call->output;
  const int8_t *input;
  snug_patches patch;
  patch.runs = &input;
  patch.run_count = 1;
  if (call->first_row == 0) memset(totals, 0, (size_t)p->outputs * sizeof *totals);
  for (int32_t row = call->first_row, end = row + call->row_count, rows; row < end; row += rows) {
    rows = snug_adjacent_rows(call, 0, row, end - row);
    input = snug_row(call, 0, row);
    patch.run_bytes = rows * p->row_depth;
    for (ptrdiff_t first = 0, width; first < p->outputs; first += width) {
      uint32_t sums[8];
      width = p->outputs - first >= 8 ? 8 : 1;
      const snug_filter_block block = {
          (const uint8_t *)no_biases,
          (const int8_t *)call->weights + first * depth + width * row * p->row_depth};
      (width == 8 ? snug_dot_8 : snug_dot_1)(sums, &patch, 0, &block);
      for (ptrdiff_t i = 0; i < width; i++) totals[first + i] += sums[i];
    }
  }
}
