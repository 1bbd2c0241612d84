#include "portable/add.h"

void snug_add(const snug_binary_params *p, const int8_t *a, const int8_t *b, int8_t *out) {
  for (int32_t i = 0; i < p->run_length; i++, a += p->a.step, b += p->b.step) {
    const int32_t first = snug_rescale((*a - p->a.zero_point) * (1 << 20), p->a.multiplier);
    const int32_t second = snug_rescale((*b - p->b.zero_point) * (1 << 20), p->b.multiplier);
    out[i] = snug_saturate(snug_rescale(first + second, p->multiplier), p->limits);
  }
}
