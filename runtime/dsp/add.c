#include "dsp/add.h"

void snug_dsp_add(const snug_dsp_add_params *params, const snug_call *call) {
  int8_t *output = call->output;
  for (int32_t row = call->first_row, end = row + call->row_count; row < end;) {
    const int32_t rows = snug_adjacent_rows(call, 1, row, snug_adjacent_rows(call, 0, row, end - row));
    params->add(snug_row(call, 0, row), snug_row(call, 1, row), output, rows * params->row_bytes,
                call->weights);
    output += rows * params->row_bytes;
    row += rows;
  }
}
