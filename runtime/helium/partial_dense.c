#include "helium/partial_dense.h"

void snug_helium_partial_dense(const snug_helium_partial_dense_params *p, const snug_call *call) {
  int32_t *sums = (int32_t *)call->output;
  const int32_t stride = p->rows * p->row_depth, end = call->first_row + call->row_count;
  if (call->first_row == 0) memset(sums, 0, (size_t)p->outputs * sizeof *sums);
  for (int32_t row = call->first_row; row < end;) {
    const int32_t rows = snug_adjacent_rows(call, 0, row, end - row), depth = rows * p->row_depth;
    const int8_t *input = snug_row(call, 0, row);
    const uint8_t *weights = call->weights + row * p->row_depth;
    int32_t o = 0;
    for (; o + 4 <= p->outputs; o += 4)
      snug_helium_dot_4(sums + o, input, weights + o * stride, depth, stride);
    for (; o < p->outputs; ++o) snug_helium_dot_1(sums + o, input, weights + o * stride, depth, stride);
    row += rows;
  }
}
