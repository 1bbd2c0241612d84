/* Sums of products of floats, 16 channels at a time: in two AVX registers, or else in plain C. */
#pragma once

#include "linear/f32.h"

typedef float snug_f32x16_value, snug_f32x16_weight, snug_f32x16_record;
typedef snug_f32_range snug_f32x16_rule;

#define snug_f32x16_input(at, rule) (*(at))

#if defined(__AVX__) && defined(__GNUC__)
#include <immintrin.h>

enum { SNUG_F32X16_PIXELS = 4, SNUG_F32X16_VECTORS = 2, SNUG_F32X16_LANES = 8 };

typedef __m256 snug_f32x16_factors, snug_f32x16_sums;

static inline __m256i snug_f32x16_first_lanes(int32_t count) {
  static const int32_t masks[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
  return _mm256_loadu_si256((const void *)(masks + 8 - count));
}

static inline __m256 snug_f32x16_load(const float *at, int32_t count) {
  return count >= 8 ? _mm256_loadu_ps(at) : _mm256_maskload_ps(at, snug_f32x16_first_lanes(count));
}

#define snug_f32x16_inputs(at, count, rule) snug_f32x16_load(at, count)
#define snug_f32x16_weights(at, record) _mm256_loadu_ps(at)
#if defined(SNUGC_FUSED_FLOATS) && defined(__FMA__)
#define snug_f32x16_add(sums, weights, input) _mm256_fmadd_ps(weights, _mm256_set1_ps(input), sums)
#else
#define snug_f32x16_add(sums, weights, input) ((sums) + (weights) * (input))
#endif

static inline void snug_f32x16_finish(float *out, __m256 sums, int32_t count, const float *biases,
                                      snug_f32_range range) {
  sums = _mm256_max_ps(_mm256_set1_ps(range.min), sums + snug_f32x16_load(biases, count));
  sums = _mm256_min_ps(_mm256_set1_ps(range.max), sums);
  if (count >= 8) {
    _mm256_storeu_ps(out, sums);
  } else {
    _mm256_maskstore_ps(out, snug_f32x16_first_lanes(count), sums);
  }
}

#else

enum { SNUG_F32X16_PIXELS = 2, SNUG_F32X16_VECTORS = 16, SNUG_F32X16_LANES = 1 };

typedef float snug_f32x16_factors, snug_f32x16_sums;

#define snug_f32x16_inputs(at, count, rule) (*(at))
#define snug_f32x16_weights(at, record) (*(at))
#define snug_f32x16_add(sums, weights, input) ((sums) + (weights) * (input))
#define snug_f32x16_finish(out, sums, count, record, rule) snug_f32_put(out, (sums) + *(record), rule)

#endif
