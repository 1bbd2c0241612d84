#include "portable/l2_norm.h"

/* 128 / sqrt(x): five Newton steps in Q3.28, after powers of four have brought x into [2^27, 2^29). */
static snug_multiplier snug_norm_multiplier(int32_t x) {
  if (x <= 1) return (snug_multiplier){INT32_MAX, 7};
  int32_t exponent = -11;
  for (; x >= 1 << 29; x /= 4) exponent--;
  for (; x < 1 << 27; x *= 4) exponent++;
  const int32_t half = snug_round_shift(x / 2, 1);
  int32_t estimate = 1 << 28;
  for (int i = 0; i < 5; i++) {
    const int32_t cube = snug_high_product(snug_high_product(estimate, estimate), estimate);
    const int32_t scaled_cube = cube >= 1 << 25 ? INT32_MAX : 64 * cube;
    estimate = 8 * (snug_high_product(3 << 27, estimate) - snug_high_product(half, scaled_cube));
  }
  estimate = snug_high_product(estimate, 1518500250);
  return exponent > 0 ? (snug_multiplier){estimate << exponent, 7}
                      : (snug_multiplier){estimate, exponent + 7};
}

void snug_l2_norm(const snug_l2_norm_params *p, const snug_call *call) {
  const snug_limits limits = {0, INT8_MIN, INT8_MAX};
  const int32_t depth = p->depth, zero_point = p->zero_point;
  int8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const int8_t *in = snug_row(call, 0, row);
    for (int32_t vector = 0; vector < p->row_vectors; vector++, in += depth, out += depth) {
      int32_t squares = 0;
      for (int32_t i = 0; i < depth; i++) squares += (in[i] - zero_point) * (in[i] - zero_point);
      const snug_multiplier multiplier = snug_norm_multiplier(squares);
      for (int32_t i = 0; i < depth; i++)
        out[i] = snug_saturate(snug_rescale(in[i] - zero_point, multiplier), limits);
    }
  }
}
