#include "portable/prelu.h"

void snug_prelu(const snug_binary_params *p, const int8_t *a, const int8_t *b, int8_t *out) {
  for (int32_t i = 0; i < p->run_length; i++, a += p->a.step, b += p->b.step) {
    const int32_t x = *a - p->a.zero_point, slope = *b - p->b.zero_point;
    const int32_t y = x >= 0 ? snug_rescale(x, p->a.multiplier) : snug_rescale(x * slope, p->b.multiplier);
    out[i] = snug_saturate(y, p->limits);
  }
}
