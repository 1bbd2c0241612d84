/* Sums of products of floats, 8 channels at a time: in two Helium registers, or else in plain C. Helium
 * takes subnormal numbers to be 0. */
#pragma once

#include "linear/f32.h"

typedef float snug_f32x8_value, snug_f32x8_weight, snug_f32x8_record;
typedef snug_f32_range snug_f32x8_rule;

#define snug_f32x8_input(at, rule) (*(at))

#if defined(__ARM_FEATURE_MVE) && (__ARM_FEATURE_MVE & 2) && defined(__GNUC__)
#include <arm_mve.h>

enum { SNUG_F32X8_PIXELS = 2, SNUG_F32X8_VECTORS = 2, SNUG_F32X8_LANES = 4 };

typedef float32x4_t snug_f32x8_factors, snug_f32x8_sums;

static inline float32x4_t snug_f32x8_load(const float *at, int32_t count) {
  return count >= 4 ? vldrwq_f32(at) : vldrwq_z_f32(at, vctp32q((uint32_t)count));
}

#define snug_f32x8_inputs(at, count, rule) snug_f32x8_load(at, count)
#define snug_f32x8_weights(at, record) vldrwq_f32(at)
#if defined(SNUGC_FUSED_FLOATS)
#define snug_f32x8_add(sums, weights, input) vfmaq_n_f32(sums, weights, input)
#else
#define snug_f32x8_add(sums, weights, input) vaddq_f32(sums, vmulq_n_f32(weights, input))
#endif

static inline void snug_f32x8_finish(float *out, float32x4_t sums, int32_t count, const float *biases,
                                     snug_f32_range range) {
  sums += snug_f32x8_load(biases, count);
  /* Helium's "less" also holds for NaN, and its "greater" does not. */
  sums = vpselq_f32(vdupq_n_f32(range.min), sums, vcmpgtq_f32(vdupq_n_f32(range.min), sums));
  sums = vpselq_f32(vdupq_n_f32(range.max), sums, vcmpgtq_f32(sums, vdupq_n_f32(range.max)));
  vstrwq_p_f32(out, sums, vctp32q((uint32_t)count));
}

#else

enum { SNUG_F32X8_PIXELS = 2, SNUG_F32X8_VECTORS = 8, SNUG_F32X8_LANES = 1 };

typedef float snug_f32x8_factors, snug_f32x8_sums;

#define snug_f32x8_inputs(at, count, rule) (*(at))
#define snug_f32x8_weights(at, record) (*(at))
#define snug_f32x8_add(sums, weights, input) ((sums) + (weights) * (input))
#define snug_f32x8_finish(out, sums, count, record, rule) snug_f32_put(out, (sums) + *(record), rule)

#endif
