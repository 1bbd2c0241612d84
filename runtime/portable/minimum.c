#include "portable/minimum.h"

void snug_minimum(const snug_binary_params *p, const int8_t *a, const int8_t *b, int8_t *out) {
  for (int32_t i = 0; i < p->run_length; i++, a += p->a.step, b += p->b.step) {
    out[i] = *a < *b ? *a : *b;
  }
}
