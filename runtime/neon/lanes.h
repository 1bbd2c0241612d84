/* From sums to results, eight lanes at a time. */
#pragma once

#include "common/channels.h"
#include "linear/tuning.h"

#if !defined(__aarch64__) || !defined(__ARM_NEON)
#error "this model was compiled for 64-bit Arm with NEON"
#endif
#include <arm_neon.h>

typedef struct {
  int32x4_t low, high;
} snug_eight;

typedef struct {
  snug_eight fractions, exponents;
} snug_lane_scales;

typedef struct {
  int16x8_t zero_point;
  int8x16_t min, max;
} snug_lane_limits;

SNUG_TILE_FUNCTION snug_eight snug_load_eight(const uint8_t *words) {
  const snug_eight eight = {vreinterpretq_s32_u8(vld1q_u8(words)),
                            vreinterpretq_s32_u8(vld1q_u8(words + 16))};
  return eight;
}

SNUG_TILE_FUNCTION snug_eight snug_widen_eight(int16x8_t x) {
  const snug_eight eight = {vmovl_s16(vget_low_s16(x)), vmovl_high_s16(x)};
  return eight;
}

SNUG_TILE_FUNCTION snug_lane_scales snug_load_scales(snug_channel_arrays at, ptrdiff_t channel) {
  const snug_lane_scales scales = {snug_load_eight(at.fractions + 4 * channel),
                                   snug_widen_eight(vmovl_s8(vld1_s8(at.exponents + channel)))};
  return scales;
}

SNUG_TILE_FUNCTION snug_lane_limits snug_spread_limits(snug_limits limits) {
  const snug_lane_limits lanes = {vdupq_n_s16(limits.zero_point), vdupq_n_s8((int8_t)limits.min),
                                  vdupq_n_s8((int8_t)limits.max)};
  return lanes;
}

/* snug_rescale(). A rounding shift sends ties upward, so a negative value first loses 1. */
SNUG_TILE_FUNCTION int32x4_t snug_rescale_four(int32x4_t sums, int32x4_t fractions, int32x4_t exponents,
                                               int is_simple) {
  if (is_simple) return vrshlq_s32(vqrdmulhq_s32(sums, fractions), exponents);
  const int32x4_t left = vmaxq_s32(exponents, vdupq_n_s32(0)), right = vsubq_s32(exponents, left);
  const int32x4_t high = vqrdmulhq_s32(vshlq_s32(sums, left), fractions);
  return vrshlq_s32(vsraq_n_s32(high, vandq_s32(high, right), 31), right);
}

SNUG_TILE_FUNCTION int16x8_t snug_narrow_eight(int32x4_t low, int32x4_t high) {
  return vqmovn_high_s32(vqmovn_s32(low), high);
}

SNUG_TILE_FUNCTION int16x8_t snug_rescale_eight(snug_eight sums, snug_lane_scales by, int is_simple) {
  return snug_narrow_eight(snug_rescale_four(sums.low, by.fractions.low, by.exponents.low, is_simple),
                           snug_rescale_four(sums.high, by.fractions.high, by.exponents.high, is_simple));
}

/* snug_saturate(). */
SNUG_TILE_FUNCTION int8x8_t snug_saturate_eight(int16x8_t values, snug_lane_limits limits) {
  const int8x8_t bytes = vqmovn_s16(vqaddq_s16(values, limits.zero_point));
  return vmin_s8(vmax_s8(bytes, vget_low_s8(limits.min)), vget_low_s8(limits.max));
}

SNUG_TILE_FUNCTION int8x16_t snug_saturate_sixteen(int16x8_t low, int16x8_t high, snug_lane_limits limits) {
  const int8x16_t bytes =
      vqmovn_high_s16(vqmovn_s16(vqaddq_s16(low, limits.zero_point)), vqaddq_s16(high, limits.zero_point));
  return vminq_s8(vmaxq_s8(bytes, limits.min), limits.max);
}

SNUG_TILE_FUNCTION snug_eight snug_add_eight(snug_eight sums, int16x8_t x) {
  const snug_eight more = {vaddw_s16(sums.low, vget_low_s16(x)), vaddw_high_s16(sums.high, x)};
  return more;
}

SNUG_TILE_FUNCTION void snug_add_one_tap(snug_eight *sums, int8x16_t x, int8x16_t weights, int lanes) {
  sums[0] = snug_add_eight(sums[0], vmull_s8(vget_low_s8(x), vget_low_s8(weights)));
  if (lanes == 16) sums[1] = snug_add_eight(sums[1], vmull_high_s8(x, weights));
}

/* 1 to 16 bytes, with zeros after them. */
SNUG_TILE_FUNCTION int8x16_t snug_load_bytes(const int8_t *from, int32_t count) {
  if (count >= 16) return vld1q_s8(from);
  /* Two loads that overlap cover any count without reading past it. */
  uint64_t low = 0, high = 0;
  if (count > 8) {
    memcpy(&low, from, 8);
    memcpy(&high, from + count - 8, 8);
    high >>= 8 * (16 - count);
  } else if (count >= 4) {
    uint32_t first, last;
    memcpy(&first, from, 4);
    memcpy(&last, from + count - 4, 4);
    low = first | (uint64_t)last << 8 * (count - 4);
  } else {
    const uint8_t *bytes = (const uint8_t *)from;
    low = bytes[0] | (uint64_t)bytes[count >> 1] << 8 * (count >> 1) |
          (uint64_t)bytes[count - 1] << 8 * (count - 1);
  }
  return vcombine_s8(vcreate_s8(low), vcreate_s8(high));
}

SNUG_TILE_FUNCTION void snug_store_bytes(int8_t *to, int8x16_t lanes, int32_t count) {
  int8_t bytes[16];
  vst1q_s8(count >= 16 ? to : bytes, lanes);
  for (int32_t i = 0; count < 16 && i < count; i++) to[i] = bytes[i];
}

/* SNUG_FOR_BYTES(i, n, count, { ... }) runs a block for [0, count) in pieces of `n` bytes from `i` on. */
/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define SNUG_FOR_BYTES(i, n, count, ...) do { \
    ptrdiff_t i = 0; \
    for (const int32_t n = 16; i < ((count) & -16); i += n) __VA_ARGS__ \
    if (i < (count)) { const int32_t n = (count) & 15; __VA_ARGS__ } \
  } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */
