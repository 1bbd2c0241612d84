/* Floats, as many at a time as the CPU's vectors hold. C's operators work on them lane by lane.
 * With SNUGC_EXACT_FLOATS there is one lane, and no multiplication is fused with an addition. */
#pragma once

#include "typed/real.h"

#if defined(SNUGC_EXACT_FLOATS) || !defined(__GNUC__)
#define SNUG_LANES 1
#elif defined(__AVX2__) && defined(__FMA__)
#include <immintrin.h>
#ifdef __AVX512F__
#define SNUG_LANES 16
#else
#define SNUG_LANES 8
#endif
#elif defined(__ARM_FEATURE_MVE) && (__ARM_FEATURE_MVE & 2)
#include <arm_mve.h>
#define SNUG_LANES 4
#define SNUG_HELIUM_LANES
#elif defined(__aarch64__) && defined(__ARM_NEON)
#include <arm_neon.h>
#define SNUG_LANES 4
#define SNUG_NEON_LANES
#elif defined(__SSE2__)
#define SNUG_LANES 4
#else
#define SNUG_LANES 1
#endif

#if SNUG_LANES == 1
typedef float snug_lanes;
typedef uint32_t snug_lane_bits;
#else
typedef float snug_lanes __attribute__((vector_size(4 * SNUG_LANES)));
typedef uint32_t snug_lane_bits __attribute__((vector_size(4 * SNUG_LANES)));
#endif

/* A call would take vectors through memory, and make its constants anew. */
#ifdef __GNUC__
#define SNUG_LANE_FUNCTION static inline __attribute__((always_inline))
#else
#define SNUG_LANE_FUNCTION static inline
#endif

/* SNUG_FOR_LANES(i, n, count, { ... }) runs a block for [0, count) in pieces of `n` floats from `i` on. */
/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define SNUG_FOR_LANES(i, n, count, ...) do { \
    int32_t i = 0; \
    for (const int32_t n = SNUG_LANES; i < ((count) & -SNUG_LANES); i += n) __VA_ARGS__ \
    if (SNUG_LANES > 1 && i < (count)) { const int32_t n = (count) & (SNUG_LANES - 1); __VA_ARGS__ } \
  } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

SNUG_LANE_FUNCTION snug_lane_bits snug_bits_of(snug_lanes x) {
  const union {
    snug_lanes floats;
    snug_lane_bits bits;
  } both = {x};
  return both.bits;
}

SNUG_LANE_FUNCTION snug_lanes snug_from_bits(snug_lane_bits x) {
  const union {
    snug_lane_bits bits;
    snug_lanes floats;
  } both = {x};
  return both.floats;
}

SNUG_LANE_FUNCTION snug_lanes snug_splat(float x) {
#if SNUG_LANES == 1
  return x;
#elif SNUG_LANES == 16
  return _mm512_set1_ps(x);
#elif SNUG_LANES == 8
  return _mm256_set1_ps(x);
#elif defined(SNUG_HELIUM_LANES)
  return vdupq_n_f32(x);
#else
  return (snug_lanes){x, x, x, x};
#endif
}

#if SNUG_LANES == 8
SNUG_LANE_FUNCTION __m256i snug_first_lanes(int32_t count) {
  return _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}
#endif

/* These two touch `count` floats, or all lanes if that is more. Spare lanes load 0. */
SNUG_LANE_FUNCTION snug_lanes snug_load_floats(const float *at, int32_t count) {
#if SNUG_LANES == 1
  (void)count;
  return *at;
#elif SNUG_LANES == 16
  return count >= 16 ? _mm512_loadu_ps(at) : _mm512_maskz_loadu_ps((__mmask16)((1 << count) - 1), at);
#elif SNUG_LANES == 8
  return count >= 8 ? _mm256_loadu_ps(at) : _mm256_maskload_ps(at, snug_first_lanes(count));
#elif defined(SNUG_HELIUM_LANES)
  return count >= 4 ? vldrwq_f32(at) : vldrwq_z_f32(at, vctp32q((uint32_t)count));
#else
  if (count >= 4) {
    snug_lanes x;
    memcpy(&x, at, sizeof x);
    return x;
  }
  return (snug_lanes){at[0], count > 1 ? at[1] : 0.0f, count > 2 ? at[2] : 0.0f, 0.0f};
#endif
}

SNUG_LANE_FUNCTION void snug_store_floats(float *at, snug_lanes x, int32_t count) {
#if SNUG_LANES == 1
  (void)count;
  *at = x;
#elif SNUG_LANES == 16
  count >= 16 ? _mm512_storeu_ps(at, x) : _mm512_mask_storeu_ps(at, (__mmask16)((1 << count) - 1), x);
#elif SNUG_LANES == 8
  count >= 8 ? _mm256_storeu_ps(at, x) : _mm256_maskstore_ps(at, snug_first_lanes(count), x);
#elif defined(SNUG_HELIUM_LANES)
  count >= 4 ? vstrwq_f32(at, x) : vstrwq_p_f32(at, x, vctp32q((uint32_t)count));
#else
  if (count >= 4) {
    memcpy(at, &x, sizeof x);
  } else {
    at[0] = x[0];
    if (count > 1) at[1] = x[1];
    if (count > 2) at[2] = x[2];
  }
#endif
}

/* A byte for every lane. */
SNUG_LANE_FUNCTION snug_lanes snug_widen_lanes(const int8_t *at) {
#if SNUG_LANES == 1
  return (float)*at;
#elif SNUG_LANES == 16
  return _mm512_cvtepi32_ps(_mm512_cvtepi8_epi32(_mm_loadu_si128((const void *)at)));
#elif SNUG_LANES == 8
  return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadl_epi64((const void *)at)));
#elif defined(SNUG_HELIUM_LANES)
  return vcvtq_f32_s32(vldrbq_s32(at));
#elif defined(SNUG_NEON_LANES)
  int32_t bytes;
  memcpy(&bytes, at, sizeof bytes);
  return vcvtq_f32_s32(vmovl_s16(vget_low_s16(vmovl_s8(vreinterpret_s8_s32(vdup_n_s32(bytes))))));
#else
  return (snug_lanes){at[0], at[1], at[2], at[3]};
#endif
}

/* sum + a * b */
SNUG_LANE_FUNCTION snug_lanes snug_add_product(snug_lanes sum, snug_lanes a, snug_lanes b) {
#if SNUG_LANES == 16
  return _mm512_fmadd_ps(a, b, sum);
#elif SNUG_LANES == 8
  return _mm256_fmadd_ps(a, b, sum);
#elif defined(SNUG_HELIUM_LANES) || defined(SNUG_NEON_LANES)
  return vfmaq_f32(sum, a, b);
#else
  return sum + a * b;
#endif
}

/* Helium has 8 vectors, so these two leave their constant in a scalar register. */
SNUG_LANE_FUNCTION snug_lanes snug_add_multiple(snug_lanes sum, snug_lanes a, float factor) {
#ifdef SNUG_HELIUM_LANES
  return vfmaq_n_f32(sum, a, factor);
#else
  return snug_add_product(sum, a, snug_splat(factor));
#endif
}

SNUG_LANE_FUNCTION snug_lanes snug_product_plus(snug_lanes a, snug_lanes b, float term) {
#ifdef SNUG_HELIUM_LANES
  return vfmasq_n_f32(a, b, term);
#else
  return snug_add_product(snug_splat(term), a, b);
#endif
}

/* a > b ? yes : no */
SNUG_LANE_FUNCTION snug_lanes snug_if_greater(snug_lanes a, snug_lanes b, snug_lanes yes, snug_lanes no) {
#if SNUG_LANES == 1
  return a > b ? yes : no;
#elif SNUG_LANES == 16
  return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_GT_OQ), no, yes);
#elif defined(SNUG_HELIUM_LANES)
  return vpselq_f32(yes, no, vcmpgtq_f32(a, b));
#else
  const snug_lane_bits is_greater = (snug_lane_bits)(a > b);
  return snug_from_bits((is_greater & snug_bits_of(yes)) | (~is_greater & snug_bits_of(no)));
#endif
}

/* In these three, NaN in `x` stays NaN. */
SNUG_LANE_FUNCTION snug_lanes snug_at_least(snug_lanes x, snug_lanes min) {
#if SNUG_LANES == 16
  return _mm512_max_ps(min, x);
#elif SNUG_LANES == 8
  return _mm256_max_ps(min, x);
#else
  return snug_if_greater(min, x, min, x);
#endif
}

SNUG_LANE_FUNCTION snug_lanes snug_at_most(snug_lanes x, snug_lanes max) {
#if SNUG_LANES == 16
  return _mm512_min_ps(max, x);
#elif SNUG_LANES == 8
  return _mm256_min_ps(max, x);
#else
  return snug_if_greater(x, max, max, x);
#endif
}

SNUG_LANE_FUNCTION snug_lanes snug_clip_lanes(snug_lanes x, float min, float max) {
  return snug_at_most(snug_at_least(x, snug_splat(min)), snug_splat(max));
}

/* A division takes many times as long as a multiplication. */
SNUG_LANE_FUNCTION snug_lanes snug_divide_lanes(snug_lanes x, float divisor) {
#ifdef SNUGC_EXACT_FLOATS
  return x / divisor;
#else
  return x * (1.0f / divisor);
#endif
}

SNUG_LANE_FUNCTION float snug_sum_of_lanes(snug_lanes x) {
#if SNUG_LANES == 1
  return x;
#elif SNUG_LANES == 16
  return _mm512_reduce_add_ps(x);
#elif SNUG_LANES == 8
  return ((x[0] + x[4]) + (x[1] + x[5])) + ((x[2] + x[6]) + (x[3] + x[7]));
#else
  return (x[0] + x[1]) + (x[2] + x[3]);
#endif
}

/* With 0 in the lanes from `count` on. */
SNUG_LANE_FUNCTION snug_lanes snug_only_first(snug_lanes x, int32_t count) {
  static const float places[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  if (SNUG_LANES == 1 || count >= SNUG_LANES) return x;
  return snug_if_greater(snug_splat((float)count), snug_load_floats(places, SNUG_LANES), x, snug_splat(0.0f));
}
