#include "portable/concat_rows.h"

#include "common/copy.h"

void snug_concat_rows(const snug_concat_rows_params *p, const snug_call *call) {
  int8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++, out += p->row_bytes) {
    int32_t input = 0, place = row % p->period, rows;
    for (; place >= (rows = snug_load_s32(call->weights + 4 * input)); input++) place -= rows;
    snug_copy_bytes(out, snug_row(call, input, row / p->period * rows + place), p->row_bytes);
  }
}
