#include "typed/pick.h"

void snug_pick(const snug_pick_params *p, const snug_call *call) {
  const void *indices = snug_row(call, 1, 0);
  const int32_t part_bytes = p->parts.part_bytes;
  int8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const int8_t *in = snug_row(call, 0, row * p->row_step);
    for (int32_t slab = 0; slab < p->row_slabs; slab++, in += p->slab_bytes) {
      const int32_t first = (row * p->row_slabs + slab) / p->sharing_slabs * p->count;
      for (int32_t tuple = first; tuple < first + p->count; tuple++, out += part_bytes) {
        const int8_t *part = in + snug_part_offset(&p->parts, call, indices, tuple);
        if (part_bytes == 1) {
          *out = *part;
        } else {
          memcpy(out, part, (size_t)part_bytes);
        }
      }
    }
  }
}
