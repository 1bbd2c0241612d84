#include "signal/estimate_noise.h"

void snug_estimate_noise(const snug_estimate_noise_params *p, const snug_call *call) {
  const uint32_t *const levels = (const void *)snug_row(call, 0, 0), *const noise =
                                                                         (const void *)snug_row(call, 1, 0);
  uint32_t *const out = call->output;
  for (int32_t i = 0; i < p->count; i++) {
    const uint32_t level = levels[i] << p->extra_bits;
    const uint64_t sum =
        (uint64_t)level * p->level_weights[i & 1] + (uint64_t)noise[i] * p->estimate_weights[i & 1];
    const uint32_t estimate = (uint32_t)(sum >> p->weight_bits);
    out[i] = p->stays_below_level && estimate > level ? level : estimate;
  }
}
