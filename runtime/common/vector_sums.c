#include "common/vector_sums.h"

void snug_vector_sums(const snug_vector_sums_params *p, const snug_call *call) {
  int32_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const int8_t *in = snug_row(call, 0, row);
    for (int32_t vector = 0; vector < p->row_vectors; vector++, in += p->depth) {
      int32_t sums[2];
      p->moments(in, p->depth, sums);
      *out++ = sums[0];
    }
  }
}
