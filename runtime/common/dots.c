#include "common/dots.h"

void snug_dots(const snug_dots_params *p, const snug_call *call) {
  const ptrdiff_t row_depth = p->row_depth;
  if (call->first_row == 0) memset(call->output, 0, (size_t)p->outputs * sizeof(uint32_t));
  for (int32_t row = call->first_row, end = row + call->row_count, rows; row < end; row += rows) {
    rows = snug_adjacent_rows(call, 0, row, end - row);
    p->loop(call->output, p->outputs, snug_row(call, 0, row), rows * p->row_depth,
            (const int8_t *)call->weights + row * row_depth, p->rows * row_depth);
  }
}
