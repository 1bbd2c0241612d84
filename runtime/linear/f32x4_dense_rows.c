#include "linear/f32x4_dense_rows.h"

void snug_f32x4_dense_rows(const snug_f32x4_dense_rows_params *p, const snug_call *call) {
  const int32_t width = p->panel_width, row_weights = p->row_depth * width;
  const snug_f32x4_record *records = (const void *)call->weights;
  const snug_f32x4_weight *panel = (const void *)(records + p->outputs);

  for (int32_t first = 0; first < p->outputs; first += width, panel += p->rows * row_weights) {
    uint8_t *kept = (uint8_t *)call->output + first * p->sum_bytes;
    const size_t kept_bytes =
        (size_t)(p->outputs - first < width ? p->outputs - first : width) * (size_t)p->sum_bytes;
    snug_f32x4_sums sums[1][SNUG_F32X4_VECTORS];
    memset(sums, 0, sizeof sums);
    if (call->first_row > 0) memcpy(sums, kept, kept_bytes);
    for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
      const snug_f32x4_value *in = (const void *)snug_row(call, 0, row);
      snug_f32x4_dot(sums, 1, &in, panel + row * row_weights, p->row_depth, width, records + first, p->rule);
    }
    memcpy(kept, sums, kept_bytes);
  }
}

void snug_f32x4_dense_sums(const snug_f32x4_dense_sums_params *p, const snug_call *call) {
  const snug_f32x4_record *records = (const void *)call->weights;
  for (int32_t first = 0; first < p->outputs; first += SNUG_F32X4_PANEL) {
    const int32_t count = p->outputs - first < SNUG_F32X4_PANEL ? p->outputs - first : SNUG_F32X4_PANEL;
    snug_f32x4_sums sums[SNUG_F32X4_VECTORS];
    memset(sums, 0, sizeof sums);
    memcpy(sums, snug_row(call, 0, 0) + first * p->sum_bytes, (size_t)(count * p->sum_bytes));
    snug_f32x4_finish_panel((snug_f32x4_value *)call->output + first, sums, count, records + first, p->rule);
  }
}
