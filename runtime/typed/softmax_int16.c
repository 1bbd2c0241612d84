#include "typed/softmax_int16.h"

void snug_softmax_int16(const snug_softmax_int16_params *p, const snug_call *call) {
  const snug_int16 *exponential = (const void *)call->weights, *reciprocal = exponential + 513;
  const int32_t depth = p->depth;
  snug_int16 *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const snug_int16 *in = (const void *)snug_row(call, 0, row);
    for (int32_t vector = 0; vector < p->row_vectors; vector++, in += depth, out += depth) {
      int32_t maximum = INT16_MIN, sum = 0;
      for (int32_t i = 0; i < depth; i++) maximum = snug_between(snug_read_int16(in + i), maximum, INT16_MAX);
      for (int32_t i = 0; i < depth; i++) {
        const int32_t x = snug_rescale(snug_read_int16(in + i) - maximum, p->multiplier) + INT16_MAX;
        const int32_t share = snug_follow_curve(exponential, snug_between(x, INT16_MIN, INT16_MAX));
        snug_write_int16(out + i, (int16_t)share);
        sum += share;
      }
      /* sum = (1 + fraction / 2^16) * 2^shift */
      const int32_t shift = 31 - snug_leading_zeros((uint32_t)sum);
      const int32_t fraction = (((sum << (30 - shift) >> 13) + 1) >> 1) - (1 << 16);
      const int32_t scale =
          snug_follow_curve(reciprocal, snug_between(fraction + INT16_MIN, INT16_MIN, INT16_MAX));
      for (int32_t i = 0; i < depth; i++) {
        const int32_t share = (snug_read_int16(out + i) * scale + (1 << (shift - 1))) >> shift;
        snug_write_int16(out + i, (int16_t)snug_between(share, 0, INT16_MAX));
      }
    }
  }
}
