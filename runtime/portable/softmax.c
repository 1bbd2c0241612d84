#include "portable/softmax.h"

/* 1 / (1 + x) in Q0.31, for x in [0, 1): three Newton steps in Q2.29, from 48/17 - 32/17 d. */
static int32_t snug_reciprocal(uint32_t x) {
  const int32_t half_denominator = (int32_t)((x + 0x80000000u) >> 1);
  int32_t estimate = 1515870810 + snug_high_product(half_denominator, -1010580540);
  for (int i = 0; i < 3; i++) {
    estimate += 4 * snug_high_product(estimate, (1 << 29) - snug_high_product(half_denominator, estimate));
  }
  return estimate >= 1 << 30 ? INT32_MAX : 2 * estimate;
}

static int32_t snug_exponential(const snug_softmax_params *p, const snug_call *call, int32_t distance) {
  return distance < p->exponentials ? snug_load_s32(call->weights + 4 * distance) : 0;
}

void snug_softmax(const snug_softmax_params *p, const snug_call *call) {
  const snug_limits limits = {INT8_MIN, INT8_MIN, INT8_MAX};
  int8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const int8_t *in = snug_row(call, 0, row);
    for (int32_t vector = 0; vector < p->row_vectors; vector++, in += p->depth) {
      int32_t maximum = INT8_MIN;
      for (int32_t i = 0; i < p->depth; i++) maximum = in[i] > maximum ? in[i] : maximum;

      uint32_t sum = 0; /* Q12.19, and at least 1.0 */
      for (int32_t i = 0; i < p->depth; i++) {
        sum += (uint32_t)snug_round_shift(snug_exponential(p, call, maximum - in[i]), 12);
        if (sum > INT32_MAX) sum = INT32_MAX;
      }
      int32_t shift = 35;
      for (; sum < 0x80000000u; sum <<= 1) shift--;
      const int32_t scale = snug_reciprocal(sum - 0x80000000u);

      for (int32_t i = 0; i < p->depth; i++) {
        const int32_t share = snug_high_product(scale, snug_exponential(p, call, maximum - in[i]));
        *out++ = snug_saturate(shift > 31 ? 0 : snug_round_shift(share, shift), limits);
      }
    }
  }
}
