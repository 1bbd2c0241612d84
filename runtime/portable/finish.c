#include "portable/finish.h"

void snug_finish_channels(int8_t *pixel, const uint32_t *sums, const snug_patches *patches, int32_t channel,
                          int32_t count) {
  snug_channel_arrays at = snug_arrays_from(patches, channel);
  const int32_t addend = 2 * patches->limits.zero_point + 1, min = patches->limits.min,
                max = patches->limits.max;
  int8_t *out = pixel + channel, *const end = out + count;
  /* Nearly every multiplier is below one half, and nearly every sum has two bits to spare. Then the upper
   * word of one product has all that both roundings need. */
  for (; out != end; sums++, at.fractions += 4, at.exponents++) {
    const int32_t sum = (int32_t)*sums;
    const int32_t shift = -*at.exponents, raised = (int32_t)((uint32_t)sum << 2);
    if (shift <= 0 || raised >> 2 != sum) break;
    const int32_t upper = (int32_t)((int64_t)raised * snug_load_aligned_s32(at.fractions) >> 32);
    int32_t value = (((upper + (sum >> 31 | 1)) >> shift) + addend) >> 1;
    if (value < min) value = min;
    if (value > max) value = max;
    *out++ = (int8_t)value;
  }
  for (; out != end; sums++, at.fractions += 4, at.exponents++) {
    const snug_multiplier multiplier = {snug_load_aligned_s32(at.fractions), *at.exponents};
    *out++ = snug_saturate(snug_rescale((int32_t)*sums, multiplier), patches->limits);
  }
}
