#include "signal/scaled_log.h"

#include "common/reciprocal.h"
#include "signal/samples.h"

static inline uint32_t snug_binary_log(uint32_t x, const uint16_t *table) {
  const int32_t zeros = snug_leading_zeros(x), fraction = (int32_t)(x << zeros >> 15 & 0xffff);
  const uint16_t *const bend = table + (fraction >> 9);
  return (uint32_t)(((31 - zeros) << 16) + fraction + bend[0] +
                    ((bend[1] - bend[0]) * (fraction & 511) >> 16));
}

void snug_scaled_log(const snug_scaled_log_params *p, const snug_call *call) {
  enum { LN_2 = 45426, HALF = 1 << 15 }; /* in Q16.16, as logarithms are here */
  const uint32_t *const in = (const void *)snug_row(call, 0, 0);
  int16_t *const out = call->output;
  for (int32_t i = 0; i < p->count; i++) {
    const uint32_t x = in[i] << p->shift;
    const uint32_t binary = x > 1 ? snug_binary_log(x, (const void *)call->weights) : 0;
    const uint32_t natural = (uint32_t)(((uint64_t)binary * LN_2 + HALF) >> 16);
    out[i] = snug_saturate_sample((int32_t)((natural * p->scale + HALF) >> 16));
  }
}
