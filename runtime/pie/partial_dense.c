#include "pie/partial_dense.h"

void snug_pie_partial_dense(const snug_pie_partial_dense_params *p, const snug_call *call) {
  int32_t *sums = call->output;
  if (call->first_row == 0) memset(sums, 0, (size_t)p->outputs * sizeof *sums);
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++)
    p->add_row(snug_row(call, 0, row), sums, call->weights + row * p->row_weight_bytes, p->outputs);
}
