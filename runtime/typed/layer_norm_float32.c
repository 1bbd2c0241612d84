#include "typed/layer_norm_float32.h"

#include "typed/totals.h"

void snug_layer_norm_float32(const snug_layer_norm_float32_params *p, const snug_call *call) {
  const int32_t depth = p->depth;
  const float *scale = p->inputs > 1 ? (const void *)snug_row(call, 1, 0) : NULL;
  const float *bias = p->inputs > 2 ? (const void *)snug_row(call, 2, 0) : NULL;
  float *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const float *in = (const void *)snug_row(call, 0, row);
    for (int32_t vector = 0; vector < p->row_vectors; vector++, in += depth, out += depth) {
      float sum = 0.0f, squares = 0.0f;
      if (p->centres) SNUG_SUM(sum, i, n, depth, snug_load_floats(in + i, n));
      const float mean = sum / (float)depth;
      SNUG_SUM(squares, i, n, depth, snug_squared(snug_load_floats(in + i, n) - mean));
      const float factor = 1.0f / sqrtf(squares / (float)depth + p->epsilon);
      SNUG_FOR_LANES(i, n, depth, {
        snug_lanes x = (snug_load_floats(in + i, n) - mean) * factor;
        if (scale) x *= snug_load_floats(scale + i, n);
        snug_store_floats(out + i, bias ? x + snug_load_floats(bias + i, n) : x, n);
      });
    }
  }
}
