#include "signal/subtract_noise.h"

void snug_subtract_noise(const snug_subtract_noise_params *p, const snug_call *call) {
  const uint32_t *const levels = (const void *)snug_row(call, 0, 0), *const noise =
                                                                         (const void *)snug_row(call, 1, 0);
  uint32_t *const out = call->output;
  for (int32_t i = 0; i < p->count; i++) {
    const uint32_t level = levels[i] << p->extra_bits;
    const uint32_t rest = level > noise[i] ? (level - noise[i]) >> p->extra_bits : 0;
    const uint32_t least = (uint32_t)((uint64_t)levels[i] * p->least_share >> p->share_bits);
    out[i] = rest > least ? rest : least;
  }
}
