#include "linear/f32x4_long_dense_rows.h"

void snug_f32x4_long_dense_rows(const snug_f32x4_long_dense_rows_params *p, const snug_call *call) {
  const int32_t width = p->panel_width, end_row = call->first_row + call->row_count;
  const snug_f32x4_record *records = (const void *)call->weights;
  const snug_f32x4_weight *panel = (const void *)(records + p->outputs);

  for (int32_t first = 0; first < p->outputs;
       first += width, panel += (ptrdiff_t)p->rows * p->row_depth * width) {
    float *const kept = (float *)call->output + first;
    const size_t kept_bytes =
        (size_t)(p->outputs - first < width ? p->outputs - first : width) * sizeof *kept;
    snug_f32x4_sums sums[1][SNUG_F32X4_VECTORS], earlier[1][SNUG_F32X4_VECTORS];
    int32_t block = (call->first_row * p->row_depth - 1) / SNUG_BLOCK_PRODUCTS;
    memset(sums, 0, sizeof sums);
    memset(earlier, 0, sizeof earlier);
    if (call->first_row > 0) {
      memcpy(earlier, kept, kept_bytes);
      memcpy(sums, kept + p->outputs, kept_bytes);
    }
    for (int32_t row = call->first_row; row < end_row; row++) {
      const snug_f32x4_value *in = (const void *)snug_row(call, 0, row);
      snug_f32x4_dot_in_blocks(sums, earlier, &block, 1, &in, panel, row * p->row_depth, p->row_depth, width,
                               records + first, p->rule);
    }
    if (end_row == p->rows) snug_f32x4_move_sums(earlier, sums, 1);
    memcpy(kept, earlier, kept_bytes);
    memcpy(kept + p->outputs, sums, kept_bytes);
  }
}
