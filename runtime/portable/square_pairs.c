#include "portable/square_pairs.h"

#include "portable/narrowing.h"

static inline int32_t snug_rescaled_byte(const uint8_t *table, int8_t byte) {
  const uint8_t *entry = table + 2 * (uint8_t)byte;
  return (int16_t)(entry[0] | entry[1] << 8);
}

void snug_square_pairs(const int8_t *first, const int8_t *second, int8_t *output, int32_t count,
                       const uint8_t *weights) {
  const snug_narrowing to = snug_load_narrowing(weights + 1024);
  for (int32_t i = 0; i < count; i++) {
    const int32_t difference =
        snug_rescaled_byte(weights, first[i]) - snug_rescaled_byte(weights + 512, second[i]);
    output[i] = snug_saturate(snug_rescale(difference * difference, to.multiplier), to.limits);
  }
}
