#include "portable/add_pairs.h"

#include "common/fixed_point.h"

void snug_add_pairs(const int8_t *first, const int8_t *second, int8_t *output, int32_t count,
                    const uint8_t *weights) {
  const int32_t a = snug_load_s32(weights), b = snug_load_s32(weights + 4);
  const int32_t offset = snug_load_s32(weights + 8), shift = snug_load_s32(weights + 12);
  const int32_t min = snug_load_s32(weights + 16), max = snug_load_s32(weights + 20);
  for (int32_t i = 0; i < count; i++) {
    const int32_t sum = (a * first[i] + b * second[i] + offset) >> shift;
    output[i] = (int8_t)(sum < min ? min : sum > max ? max : sum);
  }
}
