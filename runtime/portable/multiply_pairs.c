#include "portable/multiply_pairs.h"

#include "portable/narrowing.h"

void snug_multiply_pairs(const int8_t *first, const int8_t *second, int8_t *output, int32_t count,
                         const uint8_t *weights) {
  const int32_t first_zero = snug_load_s32(weights), second_zero = snug_load_s32(weights + 4);
  const snug_narrowing to = snug_load_narrowing(weights + 8);
  for (int32_t i = 0; i < count; i++) {
    const int32_t product = (first[i] - first_zero) * (second[i] - second_zero);
    output[i] = snug_saturate(snug_rescale(product, to.multiplier), to.limits);
  }
}
