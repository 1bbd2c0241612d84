#include "portable/partial_dense.h"

void snug_partial_dense(const snug_partial_dense_params *p, const snug_call *call) {
  const snug_filters filters = {call->output, (const int8_t *)call->weights, p->outputs,
                                p->rows * p->row_depth};
  if (call->first_row == 0) memset(filters.sums, 0, (size_t)p->outputs * sizeof *filters.sums);
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    snug_dot(&filters, snug_row(call, 0, row), row * p->row_depth, p->row_depth);
  }
}
