#include "portable/l2_norm.h"

#include "common/inverse_root.h"

void snug_l2_norm(const snug_l2_norm_params *p, const snug_call *call) {
  const snug_limits limits = {0, INT8_MIN, INT8_MAX};
  const int32_t depth = p->depth, zero_point = p->zero_point;
  int8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const int8_t *in = snug_row(call, 0, row);
    for (int32_t vector = 0; vector < p->row_vectors; vector++, in += depth, out += depth) {
      int32_t squares = 0;
      for (int32_t i = 0; i < depth; i++) squares += (in[i] - zero_point) * (in[i] - zero_point);
      const snug_multiplier multiplier = snug_inverse_root(squares, 7);
      for (int32_t i = 0; i < depth; i++)
        out[i] = snug_saturate(snug_rescale(in[i] - zero_point, multiplier), limits);
    }
  }
}
