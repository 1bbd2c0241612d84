#include "linear/f32_pool.h"

void snug_f32_pool(const snug_f32_pool_params *p, const snug_call *call) {
  enum { BLOCK = 32 };
  const snug_axis *y = &p->window.y, *x = &p->window.x;
  snug_f32_value *out = call->output;

  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const snug_taps rows = snug_row_taps(&p->window, row);
    for (int32_t column = 0; column < x->out; column++) {
      const snug_taps columns = snug_taps_at(x, column);
      const int32_t taps = (rows.end - rows.first) * (columns.end - columns.first);
      for (int32_t channel = 0; channel < p->channels; channel += BLOCK) {
        const int32_t count = p->channels - channel < BLOCK ? p->channels - channel : BLOCK;
        snug_f32_number totals[BLOCK];
        snug_f32_start_pool(p->kind, totals, count);
        for (int32_t ty = rows.first; ty < rows.end; ty++) {
          const snug_f32_value *line = (const void *)snug_row(call, 0, rows.origin + ty * y->dilation);
          for (int32_t tx = columns.first; tx < columns.end; tx++) {
            snug_f32_pool_pixel(p->kind, totals,
                                line + (columns.origin + tx * x->dilation) * p->channels + channel, count);
          }
        }
        for (int32_t i = 0; i < count; i++)
          snug_f32_put(out++, snug_f32_pooled(p->kind, totals[i], taps), p->range);
      }
    }
  }
}
