#include "neon/add.h"

/* The form's four lanes are its two factors, its offset and its shift. */
SNUG_TILE_FUNCTION int32x4_t snug_neon_form(int32x4_t a, int32x4_t b, int32x4_t form) {
  const uint32x4_t factors = vreinterpretq_u32_s32(form);
  const uint32x4_t first = vmlaq_laneq_u32(vdupq_laneq_u32(factors, 2), vreinterpretq_u32_s32(a), factors, 0);
  const uint32x4_t sum = vmlaq_laneq_u32(first, vreinterpretq_u32_s32(b), factors, 1);
  return vshlq_s32(vreinterpretq_s32_u32(sum), vnegq_s32(vdupq_laneq_s32(form, 3)));
}

SNUG_TILE_FUNCTION int16x8_t snug_neon_sums(int16x8_t first, int16x8_t second, int32x4_t form) {
  const snug_eight a = snug_widen_eight(first), b = snug_widen_eight(second);
  return snug_narrow_eight(snug_neon_form(a.low, b.low, form), snug_neon_form(a.high, b.high, form));
}

void snug_neon_add(const int8_t *first, const int8_t *second, int8_t *output, int32_t count,
                   const uint8_t *weights) {
  const int32x4_t form = vreinterpretq_s32_u8(vld1q_u8(weights));
  const int8x16_t min = vdupq_n_s8((int8_t)weights[16]), max = vdupq_n_s8((int8_t)weights[20]);
  SNUG_FOR_BYTES(i, n, count, {
    const int8x16_t a = snug_load_bytes(first + i, n);
    const int8x16_t b = snug_load_bytes(second + i, n);
    const int8x8_t low = vqmovn_s16(snug_neon_sums(vmovl_s8(vget_low_s8(a)), vmovl_s8(vget_low_s8(b)), form));
    const int8x16_t bytes = vqmovn_high_s16(low, snug_neon_sums(vmovl_high_s8(a), vmovl_high_s8(b), form));
    snug_store_bytes(output + i, vminq_s8(vmaxq_s8(bytes, min), max), n);
  });
}
