#include "helium/add.h"

void snug_helium_add(const snug_helium_add_params *p, const snug_call *call) {
  int8_t *output = (int8_t *)call->output;
  const int32_t end = call->first_row + call->row_count;
  for (int32_t row = call->first_row; row < end;) {
    const int32_t rows = snug_adjacent_rows(call, 1, row, snug_adjacent_rows(call, 0, row, end - row));
    p->routine(snug_row(call, 0, row), snug_row(call, 1, row), output, rows * p->row_bytes, call->weights);
    output += rows * p->row_bytes;
    row += rows;
  }
}
