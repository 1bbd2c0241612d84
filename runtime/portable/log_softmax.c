#include "portable/log_softmax.h"

static int32_t snug_shift_saturating(int32_t value, int32_t shift) {
  return value > INT32_MAX >> shift ? INT32_MAX : value << shift;
}

/* From Q12.19 to Q5.26, for x >= 1. With x = r * 2^power and r near 2^(-1/4), log(r) is a ratio of
 * polynomials in their difference. */
static int32_t snug_logarithm(int32_t x) {
  const int32_t sqrt_half = 1518500250, log_two = 1488522236, centre = 1805811301, quarter = 1 << 23;
  /* Two ways to split x, half a power of two apart. Powers are in Q6.25. */
  const int32_t zeros = snug_leading_zeros((uint32_t)x);
  const int32_t other_shift = snug_leading_zeros((uint32_t)snug_high_product(x, sqrt_half)) - 1;
  const int32_t r1 = snug_shift_saturating(snug_high_product(x << (zeros - 1), sqrt_half), 1);
  const int32_t r2 = snug_shift_saturating(x, other_shift), r = r1 < r2 ? r1 : r2;
  const int32_t power1 = (12 - zeros) * (1 << 25) + quarter,
                power2 = (12 - other_shift) * (1 << 25) - quarter;

  const int32_t middle = (int32_t)(((uint32_t)r + (uint32_t)centre + 1) / 2);
  const int32_t d = 2 * (r - centre), d2 = snug_high_product(d, d);
  const int32_t above = snug_high_product(d, r) + snug_high_product(snug_high_product(d, d2), 117049297);
  const int32_t below = snug_high_product(middle, 1057819769 + d + snug_high_product(d2, 127690142)) +
                        snug_high_product(d, 638450708);
  return 2 * (snug_high_product(power1 > power2 ? power1 : power2, log_two) +
              snug_high_product(snug_round_shift(above, 6), snug_reciprocal((uint32_t)below)));
}

void snug_log_softmax(const snug_log_softmax_params *p, const snug_call *call) {
  const snug_limits limits = {INT8_MAX, INT8_MIN, INT8_MAX};
  const int32_t depth = p->depth, least = -(1 << 30);
  int8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const int8_t *in = snug_row(call, 0, row);
    for (int32_t vector = 0; vector < p->row_vectors; vector++, in += depth, out += depth) {
      const int32_t maximum = snug_largest_byte(in, depth);
      const int32_t log_sum =
          snug_logarithm((int32_t)snug_exponential_sum(call, p->exponentials, in, depth, maximum));
      for (int32_t i = 0; i < depth; i++) {
        const int32_t x = maximum - in[i] > p->cutoff ? least : snug_rescale(in[i] - maximum, p->multiplier);
        out[i] = snug_saturate(snug_round_shift((x < least ? least : x) - log_sum, 22), limits);
      }
    }
  }
}
