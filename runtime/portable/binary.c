#include "portable/binary.h"

void snug_binary(const snug_binary_params *p, const snug_call *call) {
  int8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const int8_t *a = snug_row(call, 0, snug_walk_at(&p->a.rows, row));
    const int8_t *b = snug_row(call, 1, snug_walk_at(&p->b.rows, row));
    for (int32_t run = 0; run < p->runs; run++, out += p->run_length) {
      p->combine(p, a + snug_walk_at(&p->a.runs, run), b + snug_walk_at(&p->b.runs, run), out);
    }
  }
}
