/* Sixteen channels at a time. Each step has an AVX2 form and a plain one, which give the same bytes.
 *
 * Sums are kept in the order that AVX2 packs and unpacks: channels 0-3, 8-11, 4-7, 12-15. So are the weights,
 * and the record that starts each block of channels: five arrays of sixteen 32-bit values. */
#pragma once

#include "common/fixed_point.h"

enum {
  SNUG_AVX2_LANES = 16,
  SNUG_RECORD_BIAS = 0,
  SNUG_RECORD_LEFT_SHIFT = 64,
  SNUG_RECORD_FRACTION = 128,
  SNUG_RECORD_HALF = 192, /* of what the right shift divides by */
  SNUG_RECORD_RIGHT_SHIFT = 256,
  SNUG_RECORD_BYTES = 320
};

static inline int32_t snug_lesser(int32_t a, int32_t b) { return a < b ? a : b; }

/* The last block moves back to end at the last channel, so only a layer of fewer than 16 has a short one. */
static inline int32_t snug_block_start(int32_t block, int32_t channels) {
  return channels < SNUG_AVX2_LANES ? 0 : snug_lesser(block * SNUG_AVX2_LANES, channels - SNUG_AVX2_LANES);
}

#ifdef __AVX2__
#include <immintrin.h>

typedef __m128i snug_lane_bytes;
typedef struct {
  __m256i low, high;
} snug_lane_sums;

static inline __m128i snug_load_128(const void *from) { return _mm_loadu_si128((const __m128i *)from); }
static inline __m256i snug_load_256(const void *from) { return _mm256_loadu_si256((const __m256i *)from); }

/* 1 to 16 bytes, then zeros. Two loads that overlap cover any count without reading past it. */
static inline snug_lane_bytes snug_load_lanes(const int8_t *from, int32_t count) {
  if (count == SNUG_AVX2_LANES) return snug_load_128(from);
  if (count >= 8) {
    const __m128i last = _mm_loadl_epi64((const __m128i *)(const void *)(from + count - 8));
    return _mm_unpacklo_epi64(_mm_loadl_epi64((const __m128i *)(const void *)from),
                              _mm_srl_epi64(last, _mm_cvtsi32_si128(8 * (SNUG_AVX2_LANES - count))));
  }
  const uint8_t *bytes = (const uint8_t *)from;
  if (count >= 4) {
    const __m128i last = _mm_cvtsi32_si128(snug_load_s32(bytes + count - 4));
    return _mm_or_si128(_mm_cvtsi32_si128(snug_load_s32(bytes)),
                        _mm_sll_epi64(last, _mm_cvtsi32_si128(8 * (count - 4))));
  }
  return _mm_cvtsi32_si128(bytes[0] | bytes[count / 2] << count / 2 * 8 |
                           bytes[count - 1] << (count - 1) * 8);
}

static inline void snug_store_lanes(int8_t *to, int32_t count, snug_lane_bytes lanes) {
  const int8_t *from = (const int8_t *)&lanes;
  if (count >= 8) {
    memcpy(to, from, 8);
    memcpy(to + count - 8, from + count - 8, 8);
  } else if (count >= 4) {
    memcpy(to, from, 4);
    memcpy(to + count - 4, from + count - 4, 4);
  } else {
    to[0] = from[0];
    to[count / 2] = from[count / 2];
    to[count - 1] = from[count - 1];
  }
}

static inline snug_lane_sums snug_start_lanes(const uint8_t *record) {
  const snug_lane_sums sums = {snug_load_256(record + SNUG_RECORD_BIAS),
                               snug_load_256(record + SNUG_RECORD_BIAS + 32)};
  return sums;
}

/* snug_rescale() on eight sums. Even and odd lanes take turns in the 64-bit products. */
static inline __m256i snug_rescale_lanes(__m256i sums, const uint8_t *record) {
  const __m256i nudge = _mm256_set1_epi64x(1 << 30);
  const __m256i x = _mm256_sllv_epi32(sums, snug_load_256(record + SNUG_RECORD_LEFT_SHIFT));
  const __m256i even = _mm256_mul_epi32(x, snug_load_256(record + SNUG_RECORD_FRACTION));
  const __m256i odd =
      _mm256_mul_epi32(_mm256_srli_epi64(x, 32), snug_load_256(record + SNUG_RECORD_FRACTION + 4));
  const __m256i high = _mm256_blend_epi32(_mm256_srli_epi64(_mm256_add_epi64(even, nudge), 31),
                                          _mm256_slli_epi64(_mm256_add_epi64(odd, nudge), 1), 0xaa);
  const __m256i magnitude =
      _mm256_add_epi32(_mm256_abs_epi32(high), snug_load_256(record + SNUG_RECORD_HALF));
  return _mm256_sign_epi32(_mm256_srlv_epi32(magnitude, snug_load_256(record + SNUG_RECORD_RIGHT_SHIFT)),
                           high);
}

/* snug_saturate() on each lane, and a store of the first `count` channels. */
static inline void snug_saturate_lanes(int8_t *out, int32_t count, snug_lane_sums values,
                                       snug_limits limits) {
  const __m256i words =
      _mm256_adds_epi16(_mm256_packs_epi32(values.low, values.high), _mm256_set1_epi16(limits.zero_point));
  __m128i bytes = _mm_packs_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
  bytes = _mm_min_epi8(_mm_max_epi8(bytes, _mm_set1_epi8((char)limits.min)), _mm_set1_epi8((char)limits.max));
  if (count == SNUG_AVX2_LANES) {
    _mm_storeu_si128((__m128i *)(void *)out, bytes);
  } else {
    snug_store_lanes(out, count, bytes);
  }
}

static inline void snug_finish_lanes(int8_t *out, int32_t count, snug_lane_sums sums, const uint8_t *record,
                                     snug_limits limits) {
  const snug_lane_sums values = {snug_rescale_lanes(sums.low, record),
                                 snug_rescale_lanes(sums.high, record + 32)};
  snug_saturate_lanes(out, count, values, limits);
}

#else

typedef struct {
  int8_t channels[SNUG_AVX2_LANES];
} snug_lane_bytes;
typedef struct {
  uint32_t lanes[SNUG_AVX2_LANES]; /* unsigned, so that they wrap as the reference's do */
} snug_lane_sums;

/* The lane of a channel, and equally the channel of a lane. */
static inline int32_t snug_lane_of(int32_t channel) {
  return (channel & 3) | (channel & 4) << 1 | (channel & 8) >> 1;
}

static inline snug_lane_bytes snug_load_lanes(const int8_t *from, int32_t count) {
  snug_lane_bytes bytes = {{0}};
  memcpy(bytes.channels, from, (size_t)count);
  return bytes;
}

static inline snug_lane_sums snug_start_lanes(const uint8_t *record) {
  snug_lane_sums sums;
  for (int32_t lane = 0; lane < SNUG_AVX2_LANES; lane++) {
    sums.lanes[lane] = (uint32_t)snug_load_s32(record + SNUG_RECORD_BIAS + 4 * lane);
  }
  return sums;
}

static inline void snug_finish_lanes(int8_t *out, int32_t count, snug_lane_sums sums, const uint8_t *record,
                                     snug_limits limits) {
  for (int32_t channel = 0; channel < count; channel++) {
    const int32_t lane = snug_lane_of(channel);
    const uint8_t *own = record + 4 * lane;
    const int32_t high = snug_high_product((int32_t)(sums.lanes[lane] << own[SNUG_RECORD_LEFT_SHIFT]),
                                           snug_load_s32(own + SNUG_RECORD_FRACTION));
    out[channel] = snug_saturate(snug_round_shift(high, own[SNUG_RECORD_RIGHT_SHIFT]), limits);
  }
}

#endif
