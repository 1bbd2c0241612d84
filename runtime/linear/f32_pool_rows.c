#include "linear/f32_pool_rows.h"

void snug_f32_pool_rows(const snug_f32_pool_rows_params *p, const snug_call *call) {
  snug_f32_number *totals = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const snug_f32_value *in = (const void *)snug_row(call, 0, row);
    if (row % p->height == 0) {
      if (row != call->first_row) totals += p->channels;
      snug_f32_start_pool(p->kind, totals, p->channels);
    }
    for (int32_t column = 0; column < p->width; column++, in += p->channels) {
      snug_f32_pool_pixel(p->kind, totals, in, p->channels);
    }
  }
}

void snug_f32_pool_totals(const snug_f32_pool_totals_params *p, const snug_call *call) {
  snug_f32_value *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const snug_f32_number *totals = (const void *)snug_row(call, 0, row);
    for (int32_t i = 0; i < p->channels; i++) {
      snug_f32_put(out++, snug_f32_pooled(p->kind, totals[i], p->height * p->width), p->range);
    }
  }
}
