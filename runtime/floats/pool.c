#include "floats/pool.h"

#include "typed/lanes.h"

static inline void snug_pool_floats(int takes_maximum, float *totals, const float *in, int32_t count) {
  if (takes_maximum) {
    SNUG_FOR_LANES(i, n, count, {
      snug_store_floats(totals + i,
                        snug_at_least(snug_load_floats(totals + i, n), snug_load_floats(in + i, n)), n);
    });
  } else {
    SNUG_FOR_LANES(i, n, count, {
      snug_store_floats(totals + i, snug_load_floats(totals + i, n) + snug_load_floats(in + i, n), n);
    });
  }
}

/* A row of the output holds its own totals. */
void snug_float_pool(const snug_float_pool_params *p, const snug_call *call) {
  const snug_axis *y = &p->window.y, *x = &p->window.x;
  const int32_t channels = p->channels, row_floats = x->out * channels;
  const int takes_maximum = p->takes_maximum;
  const snug_f32_range range = p->range;
  float *out = call->output;

  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++, out += row_floats) {
    const snug_taps rows = snug_row_taps(&p->window, row);
    SNUG_FOR_LANES(i, n, row_floats,
                   { snug_store_floats(out + i, snug_splat(takes_maximum ? -INFINITY : 0.0f), n); });
    for (int32_t ty = rows.first; ty < rows.end; ty++) {
      const float *line = (const void *)snug_row(call, 0, rows.origin + ty * y->dilation);
      for (int32_t column = 0; column < x->out; column++) {
        const snug_taps columns = snug_taps_at(x, column);
        float *totals = out + column * channels;
        for (int32_t tx = columns.first; tx < columns.end; tx++)
          snug_pool_floats(takes_maximum, totals, line + (columns.origin + tx * x->dilation) * channels,
                           channels);
        if (takes_maximum || ty + 1 < rows.end) continue;
        const float taps = (float)((rows.end - rows.first) * (columns.end - columns.first));
        SNUG_FOR_LANES(i, n, channels, {
          snug_store_floats(totals + i, snug_divide_lanes(snug_load_floats(totals + i, n), taps), n);
        });
      }
    }
    if (range.min == -INFINITY && range.max == INFINITY) continue;
    SNUG_FOR_LANES(i, n, row_floats, {
      snug_store_floats(out + i, snug_clip_lanes(snug_load_floats(out + i, n), range.min, range.max), n);
    });
  }
}
