#include "typed/softmax_float32.h"

#include "typed/exp.h"
#include "typed/totals.h"

void snug_softmax_float32(const snug_softmax_float32_params *p, const snug_call *call) {
  const int32_t depth = p->depth;
  float *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const float *in = (const void *)snug_row(call, 0, row);
    for (int32_t vector = 0; vector < p->row_vectors; vector++, in += depth, out += depth) {
      const float largest = snug_largest(in, depth), beta = p->beta;
      float sum = 0.0f;
      SNUG_SUM(sum, i, n, depth,
               snug_stored(out + i, snug_exp_of_negative((snug_load_floats(in + i, n) - largest) * beta), n));
      SNUG_FOR_LANES(i, n, depth, {
        snug_store_floats(out + i, snug_divide_lanes(snug_load_floats(out + i, n), sum), n);
      });
    }
  }
}
