#include "signal/gain_control.h"

#include "common/reciprocal.h"

static inline int16_t snug_gain_for(uint32_t noise, const int16_t *table) {
  if (noise <= 2) return table[noise];
  const int32_t zeros = snug_leading_zeros(noise), place = (int32_t)(noise << zeros >> 21 & 1023);
  const int16_t *const terms = table + 2 + 4 * (30 - zeros);
  return (int16_t)(terms[0] + (((32 * terms[1] + (terms[2] * place >> 5)) * place + (1 << 14)) >> 15));
}

void snug_gain_control(const snug_gain_control_params *p, const snug_call *call) {
  const uint32_t *const levels = (const void *)snug_row(call, 0, 0), *const noise =
                                                                         (const void *)snug_row(call, 1, 0);
  uint32_t *const out = call->output;
  for (int32_t i = 0; i < p->count; i++) {
    const uint32_t gain = (uint32_t)snug_gain_for(noise[i], (const void *)call->weights);
    const uint32_t ratio = (uint32_t)((uint64_t)levels[i] * gain >> p->shift); /* in Q20.12 */
    out[i] = ratio < 2 << 12 ? ratio * ratio >> 20 : (ratio >> 6) - (1 << 6);
  }
}
