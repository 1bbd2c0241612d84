#include "common/pairs.h"

void snug_pairs(const snug_pairs_params *p, const snug_call *call) {
  int8_t *output = call->output;
  for (int32_t row = call->first_row, end = row + call->row_count, rows; row < end; row += rows) {
    const int8_t *first = snug_row(call, 0, row);
    int32_t second_row = row, run_bytes = p->vector_bytes;
    rows = snug_adjacent_rows(call, 0, row, end - row);
    if (run_bytes) {
      second_row /= p->vector_rows;
      if (row + rows > (second_row + 1) * p->vector_rows) rows = (second_row + 1) * p->vector_rows - row;
    } else {
      rows = snug_adjacent_rows(call, 1, row, rows);
      run_bytes = rows * p->row_bytes;
    }
    const int8_t *second = snug_row(call, 1, second_row), *const last = first + rows * p->row_bytes;
    for (; first != last; first += run_bytes, output += run_bytes) {
      p->loop(first, second, output, run_bytes, call->weights);
    }
  }
}
