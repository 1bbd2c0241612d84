#include "common/map.h"

void snug_map(const snug_map_params *p, const snug_call *call) {
  int8_t *output = call->output;
  for (int32_t row = call->first_row, end = row + call->row_count, rows; row < end; row += rows) {
    rows = snug_adjacent_rows(call, 0, row, end - row);
    p->loop(snug_row(call, 0, row), output, rows * p->row_elements, call->weights);
    output += rows * p->row_elements;
  }
}
