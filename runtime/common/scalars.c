#include "common/scalars.h"

#include "common/spread.h"

void snug_scalars(const snug_scalars_params *p, const snug_call *call) {
  snug_spread_room room;
  int8_t *const same = (int8_t *)room, *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const int8_t *in = snug_row(call, 1 - p->scalars_input, row),
                 *scalar = snug_row(call, p->scalars_input, row);
    const int8_t *const end = scalar + p->row_vectors;
    do {
      int32_t left = p->vector_bytes, bytes = left < SNUG_SPREAD_BYTES ? left : SNUG_SPREAD_BYTES;
      snug_repeat_byte(same, *scalar, bytes);
      do {
        p->loop(p->scalars_input ? in : same, p->scalars_input ? same : in, out, bytes, call->weights);
        in += bytes, out += bytes, left -= bytes;
        if (left < bytes) bytes = left;
      } while (left > 0);
    } while (++scalar != end);
  }
}
