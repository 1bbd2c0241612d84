#include "typed/update_slice.h"

void snug_update_slice(const snug_update_slice_params *p, const snug_call *call) {
  int32_t corner = 0;
  for (int32_t axis = 0; axis < p->rank; axis++) {
    const int64_t index = snug_index_at(snug_row(call, 2, 0), p->index_bytes, axis);
    const int32_t most = p->axes[axis].most;
    corner += (index < 0 ? 0 : index > most ? most : (int32_t)index) * p->axes[axis].stride_bytes;
  }
  const int8_t *block = snug_row(call, 1, 0);
  snug_keep_rows(call);
  for (int32_t run = 0; run < p->runs; run++, block += p->run_bytes) {
    snug_patch_rows(call, corner + snug_walk_at(&p->to, run), block, p->run_bytes);
  }
}
