#include "portable/mul.h"

void snug_mul(const snug_binary_params *p, const int8_t *a, const int8_t *b, int8_t *out) {
  for (int32_t i = 0; i < p->run_length; i++, a += p->a.step, b += p->b.step) {
    const int32_t product = (*a - p->a.zero_point) * (*b - p->b.zero_point);
    out[i] = snug_saturate(snug_rescale(product, p->multiplier), p->limits);
  }
}
