#include "neon/fold.h"

SNUG_TILE_FUNCTION void snug_neon_fold(const int8_t *input, int32_t *results, ptrdiff_t channels,
                                       int32_t pixels, int sums) {
  const ptrdiff_t end = pixels * channels;
  ptrdiff_t channel = 0;
  for (; channel + 8 <= channels; channel += 8) {
    int16x8_t folded = vdupq_n_s16(sums ? 0 : INT8_MIN);
    for (ptrdiff_t at = channel; at < end; at += channels) {
      const int8x8_t x = vld1_s8(input + at);
      folded = sums ? vaddw_s8(folded, x) : vmaxq_s16(folded, vmovl_s8(x));
    }
    const snug_eight more = snug_widen_eight(folded);
    const int32x4_t low = vld1q_s32(results + channel), high = vld1q_s32(results + channel + 4);
    vst1q_s32(results + channel, sums ? vaddq_s32(low, more.low) : vmaxq_s32(low, more.low));
    vst1q_s32(results + channel + 4, sums ? vaddq_s32(high, more.high) : vmaxq_s32(high, more.high));
  }
  for (; channel < channels; channel++) {
    int32_t folded = results[channel];
    for (ptrdiff_t at = channel; at < end; at += channels)
      folded = sums                 ? (int32_t)((uint32_t)folded + (uint32_t)input[at])
               : input[at] > folded ? input[at]
                                    : folded;
    results[channel] = folded;
  }
}

void snug_neon_sum(const int8_t *input, int32_t *results, int32_t channels, int32_t pixels) {
  snug_neon_fold(input, results, channels, pixels, 1);
}

void snug_neon_maximum(const int8_t *input, int32_t *results, int32_t channels, int32_t pixels) {
  snug_neon_fold(input, results, channels, pixels, 0);
}
