#include "typed/pick.h"

/* The same part of several slabs. With a constant size, each is one load and one store. */
static inline void snug_pick_parts(const snug_pick_params *p, int8_t *out, const int8_t *in, int32_t slabs,
                                   size_t bytes) {
  const size_t out_step = (size_t)p->count * bytes, in_step = (size_t)p->slab_bytes;
  for (size_t slab = 0; slab < (size_t)slabs; slab++)
    memcpy(out + slab * out_step, in + slab * in_step, bytes);
}

void snug_pick(const snug_pick_params *p, const snug_call *call) {
  const void *indices = snug_row(call, 1, 0);
  const int32_t part_bytes = p->parts.part_bytes;
  /* Slabs that share their indices look each up once. */
  const int32_t slabs = p->sharing_slabs % p->row_slabs == 0 ? p->row_slabs : 1;
  int8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const int8_t *in = snug_row(call, 0, row * p->row_step);
    for (int32_t slab = 0; slab < p->row_slabs; slab += slabs, out += slabs * p->count * part_bytes) {
      const int32_t first = (row * p->row_slabs + slab) / p->sharing_slabs * p->count;
      for (int32_t index = 0; index < p->count; index++) {
        const int8_t *from =
            in + slab * p->slab_bytes + snug_part_offset(&p->parts, call, indices, first + index);
        if (part_bytes == 1) {
          snug_pick_parts(p, out + index, from, slabs, 1);
        } else if (part_bytes == 4) {
          snug_pick_parts(p, out + 4 * index, from, slabs, 4);
        } else {
          snug_pick_parts(p, out + index * part_bytes, from, slabs, (size_t)part_bytes);
        }
      }
    }
  }
}
