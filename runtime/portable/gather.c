#include "portable/gather.h"

#include "common/copy.h"

void snug_gather(const snug_gather_params *p, const snug_call *call) {
  const int32_t in_row_bytes = (int32_t)call->inputs[0].row_bytes;
  const int32_t length = p->run_length, from_step = p->from_step, to_step = p->to_step;
  int8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++, out += p->row_bytes) {
    const int32_t origin = snug_walk_at(&p->rows, row);
    const int8_t *in = snug_row(call, 0, origin / in_row_bytes) + origin % in_row_bytes;
    for (int32_t run = 0; run < p->runs; run++) {
      const int8_t *from = in + snug_walk_at(&p->from, run);
      int8_t *to = out + snug_walk_at(&p->to, run);
      if (p->unit_bytes == 1) {
        for (int32_t i = 0; i < length; i++) to[i * to_step] = from[i * from_step];
      } else {
        for (int32_t i = 0; i < length; i++)
          snug_copy_bytes(to + i * to_step, from + i * from_step, p->unit_bytes);
      }
    }
  }
}
