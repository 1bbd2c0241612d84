#include "neon/multiply.h"

SNUG_TILE_FUNCTION int16x8_t snug_neon_products(int16x8_t a, int16x8_t b, snug_lane_scales scales) {
  const snug_eight products = {vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b)};
  return snug_rescale_eight(products, scales, 0);
}

void snug_neon_multiply(const int8_t *first, const int8_t *second, int8_t *output, int32_t count,
                        const uint8_t *weights) {
  const int8x16_t a_zero = vdupq_n_s8((int8_t)weights[0]), b_zero = vdupq_n_s8((int8_t)weights[4]);
  const snug_narrowing to = snug_load_narrowing(weights + 8);
  const int32x4_t fraction = vdupq_n_s32(to.multiplier.fraction),
                  exponent = vdupq_n_s32(to.multiplier.exponent);
  const snug_lane_scales scales = {{fraction, fraction}, {exponent, exponent}};
  const snug_lane_limits limits = snug_spread_limits(to.limits);
  SNUG_FOR_BYTES(i, n, count, {
    const int8x16_t a = snug_load_bytes(first + i, n);
    const int8x16_t b = snug_load_bytes(second + i, n);
    const int16x8_t low = snug_neon_products(vsubl_s8(vget_low_s8(a), vget_low_s8(a_zero)),
                                             vsubl_s8(vget_low_s8(b), vget_low_s8(b_zero)), scales);
    const int16x8_t high = snug_neon_products(vsubl_high_s8(a, a_zero), vsubl_high_s8(b, b_zero), scales);
    snug_store_bytes(output + i, snug_saturate_sixteen(low, high, limits), n);
  });
}
