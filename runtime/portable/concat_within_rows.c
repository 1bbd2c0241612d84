#include "portable/concat_within_rows.h"

#include "common/copy.h"

void snug_concat_within_rows(const snug_concat_within_rows_params *p, const snug_call *call) {
  const int32_t runs = p->runs, out_run_bytes = p->row_bytes / runs;
  for (int32_t row = 0; row < call->row_count; row++) {
    int8_t *out = (int8_t *)call->output + row * p->row_bytes;
    for (int32_t input = 0; input < p->inputs; input++) {
      const int8_t *in = snug_row(call, input, call->first_row + row);
      const int32_t run_bytes = (int32_t)call->inputs[input].row_bytes / runs;
      for (int32_t run = 0; run < runs; run++)
        snug_copy_bytes(out + run * out_run_bytes, in + run * run_bytes, run_bytes);
      out += run_bytes;
    }
  }
}
