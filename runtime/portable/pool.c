#include "portable/pool.h"

enum { SNUG_POOL_BLOCK = 32 };

void snug_pool(const snug_pool_params *p, const snug_call *call) {
  const snug_axis *y = &p->window.y, *x = &p->window.x;
  int8_t *out = call->output;

  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const snug_taps rows = snug_row_taps(&p->window, row);
    for (int32_t column = 0; column < x->out; column++) {
      const snug_taps columns = snug_taps_at(x, column);
      const int32_t taps = (rows.end - rows.first) * (columns.end - columns.first);
      for (int32_t channel = 0; channel < p->channels; channel += SNUG_POOL_BLOCK) {
        const int32_t count =
            p->channels - channel < SNUG_POOL_BLOCK ? p->channels - channel : SNUG_POOL_BLOCK;
        int32_t results[SNUG_POOL_BLOCK];
        for (int32_t i = 0; i < count; i++) results[i] = p->takes_maximum ? INT8_MIN : 0;
        for (int32_t ty = rows.first; ty < rows.end; ty++) {
          const int8_t *line = snug_row(call, 0, rows.origin + ty * y->dilation) + channel;
          for (int32_t tx = columns.first; tx < columns.end; tx++) {
            const int8_t *in = line + (columns.origin + tx * x->dilation) * p->channels;
            if (p->takes_maximum) {
              for (int32_t i = 0; i < count; i++) results[i] = in[i] > results[i] ? in[i] : results[i];
            } else {
              for (int32_t i = 0; i < count; i++)
                results[i] = (int32_t)((uint32_t)results[i] + (uint32_t)in[i]);
            }
          }
        }
        for (int32_t i = 0; i < count; i++) {
          *out++ = snug_saturate(p->takes_maximum ? results[i] : snug_average(results[i], taps), p->limits);
        }
      }
    }
  }
}
