#include "portable/finish.h"

SNUG_OWN_FRAME void snug_finish_any(int8_t *out, const int8_t *end, const uint32_t *sums,
                                    const uint8_t *fractions, const int8_t *exponents,
                                    const snug_patches *patches) {
  for (; out != end; sums++, fractions += 4, exponents++) {
    const snug_multiplier multiplier = {snug_load_aligned_s32(fractions), *exponents};
    *out++ = snug_saturate(snug_rescale((int32_t)*sums, multiplier), patches->limits);
  }
}

/* Nearly every multiplier is below one half, and nearly every sum has two bits to spare. Then the upper word
 * of one product has all that both roundings need. */
void snug_finish_channels(int8_t *pixel, const uint32_t *sums, const snug_patches *patches, int32_t channel,
                          int32_t count) {
  snug_channel_arrays at = snug_arrays_from(patches, channel);
  const int32_t addend = 2 * patches->limits.zero_point + 1, min = patches->limits.min,
                max = patches->limits.max;
  int8_t *out = pixel + channel, *const end = out + count;
  do {
    const int32_t sum = (int32_t)*sums;
    int32_t shift = -*at.exponents, raised = (int32_t)(*sums << 2);
    SNUG_HIDE(shift, raised);
    if (shift < 1 || raised >> 2 != sum) {
      snug_finish_any(out, end, sums, at.fractions, at.exponents, patches);
      return;
    }
    const int32_t upper = (int32_t)((int64_t)raised * snug_load_aligned_s32(at.fractions) >> 32);
    int32_t value = (((upper + (sum >> 31 | 1)) >> shift) + addend) >> 1;
    if (value < min) value = min;
    if (value > max) value = max;
    *out++ = (int8_t)value;
    sums++, at.fractions += 4, at.exponents++;
    SNUG_HIDE(out, at.exponents);
  } while (out != end);
}
