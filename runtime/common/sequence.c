#include "common/sequence.h"

void snug_run_sequence(const snug_sequence *s, snug_step_function *run, const void *params,
                       const snug_call *call) {
  const int32_t step_rows = s->steps * s->batch;
  const size_t hidden_bytes = (size_t)s->hidden_bytes;
  int8_t *out = call->output;
  int8_t *const cells = s->steps > 1 ? call->state : out + (s->cell_bytes ? s->batch * s->hidden_bytes : 0);

  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++, out += hidden_bytes) {
    if (row >= step_rows) {
      if (s->steps > 1) memcpy(out, cells + (row - step_rows) * s->hidden_bytes, hidden_bytes);
      continue;
    }
    const int32_t item = row % s->batch;
    int8_t *cell = cells + item * s->cell_bytes;
    int8_t *saved = s->steps > 1 ? cells + s->batch * s->cell_bytes + item * s->hidden_bytes : NULL;
    snug_time_step step = {snug_row(call, 0, row), saved, cell, out, cell};
    if (row < s->batch) {
      step.hidden = snug_row(call, 1, row);
      if (s->cell_bytes) step.cell = snug_row(call, 2, row);
    }
    run(params, call, &step);
    if (saved) memcpy(saved, out, hidden_bytes);
  }
}
