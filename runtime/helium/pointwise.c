#include "helium/pointwise.h"

void snug_helium_pointwise(const snug_helium_pointwise_params *p, const snug_call *call) {
  int8_t *output = (int8_t *)call->output;
  int32_t row = call->first_row, left = call->row_count;
  while (left > 0) {
    int32_t source = row, rows = 1;
    if (p->row_stride) {
      source = row / p->output_height * p->input_height + row % p->output_height * p->row_stride;
    } else if (left > 1) {
      rows = snug_adjacent_rows(call, 0, row, left);
    }
    const int8_t *input = snug_row(call, 0, source);
    for (int32_t slice = 0; slice < p->slices.count; ++slice) {
      p->routine(input + slice * p->slices.input_bytes, output + slice * p->slices.output_bytes,
                 call->weights + slice * p->slices.weight_bytes, rows * p->width);
    }
    output += rows * p->output_row_bytes;
    row += rows;
    left -= rows;
  }
}
