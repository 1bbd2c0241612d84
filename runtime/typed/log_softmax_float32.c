#include "typed/log_softmax_float32.h"

#include "common/block_sum.h"

void snug_log_softmax_float32(const snug_log_softmax_float32_params *p, const snug_call *call) {
  const int32_t depth = p->depth;
  float *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const float *in = (const void *)snug_row(call, 0, row);
    for (int32_t vector = 0; vector < p->row_vectors; vector++, in += depth, out += depth) {
      float maximum = -INFINITY, sum = 0.0f;
      for (int32_t i = 0; i < depth; i++) maximum = in[i] > maximum ? in[i] : maximum;
      SNUG_SUM(sum, i, depth, expf(out[i] = (in[i] - maximum) * p->beta));
      const float log_sum = logf(sum);
      SNUG_FOR_EACH(i, depth, { out[i] -= log_sum; });
    }
  }
}
