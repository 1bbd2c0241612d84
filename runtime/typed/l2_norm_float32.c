#include "typed/l2_norm_float32.h"

#include "typed/totals.h"

void snug_l2_norm_float32(const snug_l2_norm_float32_params *p, const snug_call *call) {
  const int32_t depth = p->depth;
  float *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const float *in = (const void *)snug_row(call, 0, row);
    for (int32_t vector = 0; vector < p->row_vectors; vector++, in += depth, out += depth) {
      float squares = 0.0f;
      SNUG_SUM(squares, i, n, depth, snug_squared(snug_load_floats(in + i, n)));
      const float norm = snug_clip(sqrtf(squares), p->epsilon, INFINITY);
      SNUG_FOR_LANES(i, n, depth, {
        snug_store_floats(out + i, snug_divide_lanes(snug_load_floats(in + i, n), norm), n);
      });
    }
  }
}
