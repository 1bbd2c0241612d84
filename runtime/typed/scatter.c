#include "typed/scatter.h"

void snug_scatter(const snug_scatter_params *p, const snug_call *call) {
  const void *indices = snug_row(call, 1, 0);
  const int8_t *part = snug_row(call, 2, 0);
  snug_keep_rows(call);
  for (int32_t tuple = 0; tuple < p->count; tuple++, part += p->parts.part_bytes) {
    snug_patch_rows(call, (int32_t)snug_part_offset(&p->parts, call, indices, tuple), part,
                    p->parts.part_bytes);
  }
}
