/* The exponential and its relatives, without branches. Each is within 4 parts in 10 million, and passes NaN
 * through. With SNUGC_EXACT_FLOATS they are the C library's. */
#pragma once

#include "typed/lanes.h"

#ifdef SNUGC_EXACT_FLOATS

static inline float snug_exp(float x) { return expf(x); }
static inline float snug_exp_of_negative(float x) { return expf(x); }
static inline float snug_expm1_of_negative(float x) { return expm1f(x); }
static inline float snug_logistic(float x) { return 1.0f / (1.0f + expf(-x)); }
static inline float snug_tanh(float x) { return tanhf(x); }
static inline float snug_erfc(float x) { return erfcf(x); }

#else

/* exp(x) = 2^n * (1 + rest). The low bits of `exponent` are n + 127, as a float stores it. */
typedef struct {
  snug_lane_bits exponent;
  snug_lanes rest;
} snug_exp_parts;

SNUG_LANE_FUNCTION snug_exp_parts snug_split_exp(snug_lanes x) {
  /* Adding 1.5 * 2^23 rounds to a whole number, and leaves that in the low bits. */
  const float rounder = 12582912.0f + 127.0f;
  snug_lanes rounded = snug_product_plus(snug_splat(1.44269504f), x, rounder);
  snug_exp_parts parts;
  parts.exponent = snug_bits_of(rounded);
#ifndef SNUG_HELIUM_LANES
  /* This changes nothing, but keeps -ffast-math from cancelling the rounder. */
  rounded = snug_from_bits(parts.exponent & 0x7fffffff);
#endif
  const snug_lanes n = rounded - snug_splat(rounder);
  /* log(2) is in two parts, the first so short that its product is exact. */
  const snug_lanes r = snug_add_multiple(snug_add_multiple(x, n, -0.693359375f), n, 2.12194440e-4f);
  snug_lanes series = snug_product_plus(snug_splat(0.001388251f), r, 0.0083665803f);
  series = snug_product_plus(series, r, 0.0416672018f);
  series = snug_product_plus(series, r, 0.1666654318f);
  series = snug_product_plus(series, r, 0.4999999814f);
  parts.rest = snug_add_product(r, series * r, r);
  return parts;
}

/* For x <= 0. From -87.7 down, 2^n has the bits of 0. */
SNUG_LANE_FUNCTION snug_lanes snug_above_underflow(snug_lanes x) {
#ifdef SNUG_HELIUM_LANES
  /* Integers keep the multiplier free. The shift wraps every NaN round, to below the limit. */
  const uint32x4_t shifted = vaddq_n_u32((uint32x4_t)snug_bits_of(x), 0x7fffff);
  return (snug_lanes)vsubq_n_u32(vminq_u32(shifted, vdupq_n_u32(0xc2b00000 + 0x7fffff)), 0x7fffff);
#else
  return snug_at_least(x, snug_splat(-88.0f));
#endif
}

SNUG_LANE_FUNCTION snug_lanes snug_exp_of_negative(snug_lanes x) {
  const snug_exp_parts parts = snug_split_exp(snug_above_underflow(x));
  const snug_lanes power = snug_from_bits(parts.exponent << 23);
  return snug_add_product(power, power, parts.rest);
}

SNUG_LANE_FUNCTION snug_lanes snug_expm1_of_negative(snug_lanes x) {
  const snug_exp_parts parts = snug_split_exp(snug_above_underflow(x));
  const snug_lanes power = snug_from_bits(parts.exponent << 23);
  return snug_add_product(power - snug_splat(1.0f), power, parts.rest);
}

/* 2^n is two factors, so that it can overflow and underflow. */
SNUG_LANE_FUNCTION snug_lanes snug_exp(snug_lanes x) {
  const snug_exp_parts parts = snug_split_exp(snug_clip_lanes(x, -105.0f, 89.0f));
  const snug_lane_bits both = parts.exponent + 127, half = both >> 1;
  const snug_lanes first = snug_from_bits(half << 23), second = snug_from_bits((both - half) << 23);
  return snug_add_product(first, first, parts.rest) * second;
}

/* For a divisor from 1 to 2. Helium cannot divide, so it takes two of Newton's steps from a parabola. */
SNUG_LANE_FUNCTION snug_lanes snug_near_quotient(snug_lanes x, snug_lanes divisor) {
#ifdef SNUG_HELIUM_LANES
  snug_lanes inverse = snug_product_plus(snug_splat(0.32324442f), divisor, -1.4546010f);
  inverse = snug_product_plus(inverse, divisor, 2.1212684f);
  inverse *= snug_product_plus(-divisor, inverse, 2.0f);
  const snug_lanes quotient = x * inverse;
  return snug_add_product(quotient, vfmsq_f32(x, quotient, divisor), inverse);
#else
  return x / divisor;
#endif
}

SNUG_LANE_FUNCTION snug_lanes snug_minus_magnitude(snug_lanes x) {
#if SNUG_LANES == 1
  return -fabsf(x);
#else
  return snug_from_bits(snug_bits_of(x) | 0x80000000);
#endif
}

SNUG_LANE_FUNCTION snug_lanes snug_logistic(snug_lanes x) {
  const snug_lanes small = snug_exp_of_negative(snug_minus_magnitude(x)), one = snug_splat(1.0f);
#ifdef SNUG_HELIUM_LANES
  const int32x4_t one_if_positive = vbicq_s32((int32x4_t)one, vshrq_n_s32((int32x4_t)x, 31));
  return snug_near_quotient((snug_lanes)vmaxq_s32((int32x4_t)small, one_if_positive), small + one);
#else
  return snug_near_quotient(snug_if_greater(x, snug_splat(0.0f), one, small), small + one);
#endif
}

SNUG_LANE_FUNCTION snug_lanes snug_tanh(snug_lanes x) {
  const snug_lanes less = snug_expm1_of_negative(snug_minus_magnitude(x + x));
  const snug_lanes quotient = snug_near_quotient(less, less + snug_splat(2.0f));
  return snug_from_bits((snug_bits_of(quotient) & 0x7fffffff) | (snug_bits_of(x) & 0x80000000));
}

/* Formula 7.1.26 of Abramowitz and Stegun. Its error is not relative: it is within 0.0000006. */
SNUG_LANE_FUNCTION snug_lanes snug_erfc(snug_lanes x) {
  const snug_lanes t = 1.0f / snug_product_plus(snug_splat(-0.3275911f), snug_minus_magnitude(x), 1.0f);
  snug_lanes series = snug_product_plus(snug_splat(1.061405429f), t, -1.453152027f);
  series = snug_product_plus(series, t, 1.421413741f);
  series = snug_product_plus(series, t, -0.284496736f);
  series = snug_product_plus(series, t, 0.254829592f);
  const snug_lanes tail = series * t * snug_exp_of_negative(-x * x);
  return snug_if_greater(x, snug_splat(0.0f), tail, 2.0f - tail);
}

#endif
