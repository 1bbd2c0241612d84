#include "portable/norm_loops.h"

void snug_plain_moments(const int8_t *input, int32_t count, int32_t *sums) {
  int32_t sum = 0, squares = 0;
  for (int32_t i = 0; i < count; i++) {
    sum += input[i];
    squares += input[i] * input[i];
  }
  sums[0] = sum;
  sums[1] = squares;
}

void snug_plain_normalize(const int8_t *input, int8_t *output, int32_t count, const uint8_t *weights,
                          uint32_t slope, uint32_t offset) {
  const snug_limits limits = {0, INT8_MIN, INT8_MAX};
  for (int32_t i = 0; i < count; i++) {
    const uint8_t *gain = weights + 4 * (i + (i & ~3));
    const int32_t normal = (int32_t)((uint32_t)input[i] * slope + offset);
    const int32_t scaled = (int32_t)((int64_t)normal * snug_load_s32(gain) >> 32);
    output[i] = snug_saturate((scaled + snug_load_s32(gain + 16)) >> 12, limits);
  }
}
