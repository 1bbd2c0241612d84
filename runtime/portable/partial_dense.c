#include "portable/partial_dense.h"

void snug_partial_dense(const snug_partial_dense_params *p, const snug_call *call) {
  uint32_t *sums = call->output;
  if (call->first_row == 0) memset(sums, 0, p->outputs * sizeof *sums);
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const int8_t *in = snug_row(call, 0, row);
    for (int32_t i = 0; i < p->outputs; i++) {
      sums[i] +=
          snug_dot(in, (const int8_t *)call->weights + (i * p->rows + row) * p->row_depth, p->row_depth, 0);
    }
  }
}
