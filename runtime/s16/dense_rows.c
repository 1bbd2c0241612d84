#include "s16/dense_rows.h"

void snug_s16_dense_rows(const snug_s16_dense_rows_params *p, const snug_call *call) {
  snug_hop hops[SNUG_S16_ROWS_AT_ONCE + 1];
  if (call->first_row == 0) memset(call->output, 0, p->sums_bytes);
  for (int32_t row = call->first_row, end = row + call->row_count; row < end;) {
    uintptr_t from = 0, skipped = 2 * (uint32_t)row * p->runs.weight_bytes;
    snug_hop *hop = hops;
    for (; row < end && hop != hops + SNUG_S16_ROWS_AT_ONCE; row++, skipped = 0) {
      const uintptr_t to = (uintptr_t)snug_row(call, 0, row);
      hop->input = to - from;
      hop++->weights = skipped;
      from = to + p->runs.input_bytes;
    }
    hop->weights = 2 * (uint32_t)(p->rows - row) * p->runs.weight_bytes + 1;
    p->runs.routine(hops, call->output, call->weights, 1);
  }
}
