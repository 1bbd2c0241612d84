#include "portable/softmax.h"

void snug_softmax(const snug_softmax_params *p, const snug_call *call) {
  const int32_t depth = p->depth, count = p->exponentials, half = (int32_t)1 << (p->output_bits - 1);
  int8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const int8_t *in = snug_row(call, 0, row);
    for (int32_t vector = 0; vector < p->row_vectors; vector++, in += depth) {
      const int32_t maximum = snug_largest_byte(in, depth);
      const uint32_t sum = snug_exponential_sum(call, count, in, depth, maximum);
      const int32_t zeros = snug_leading_zeros(sum), shift = 43 - zeros - p->output_bits;
      const int32_t scale = snug_reciprocal(sum << zeros & INT32_MAX);

      for (int32_t i = 0; i < depth; i++) {
        const int32_t share = snug_high_product(scale, snug_exponential(call, count, maximum - in[i]));
        const int32_t steps = shift > 31 ? 0 : snug_round_shift(share, shift);
        const int16_t stored = (int16_t)(steps < 2 * half ? steps - half : half - 1);
        if (half == 128) {
          *out++ = (int8_t)stored;
        } else {
          memcpy(out, &stored, sizeof stored);
          out += sizeof stored;
        }
      }
    }
  }
}
