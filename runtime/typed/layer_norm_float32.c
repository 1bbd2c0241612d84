#include "typed/layer_norm_float32.h"

#include "common/block_sum.h"

void snug_layer_norm_float32(const snug_layer_norm_float32_params *p, const snug_call *call) {
  const int32_t depth = p->depth;
  const float *scale = p->inputs > 1 ? (const void *)snug_row(call, 1, 0) : NULL;
  const float *bias = p->inputs > 2 ? (const void *)snug_row(call, 2, 0) : NULL;
  float *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const float *in = (const void *)snug_row(call, 0, row);
    for (int32_t vector = 0; vector < p->row_vectors; vector++, in += depth, out += depth) {
      float sum = 0.0f, squares = 0.0f;
      if (p->centres) SNUG_SUM(sum, i, depth, in[i]);
      const float mean = sum / (float)depth;
      SNUG_SUM(squares, i, depth, (in[i] - mean) * (in[i] - mean));
      const float factor = 1.0f / sqrtf(squares / (float)depth + p->epsilon);
      if (!scale) {
        SNUG_FOR_EACH(i, depth, { out[i] = (in[i] - mean) * factor; });
      } else if (!bias) {
        SNUG_FOR_EACH(i, depth, { out[i] = (in[i] - mean) * factor * scale[i]; });
      } else {
        SNUG_FOR_EACH(i, depth, { out[i] = (in[i] - mean) * factor * scale[i] + bias[i]; });
      }
    }
  }
}
