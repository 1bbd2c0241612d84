/* Integer arithmetic with the rounding of TensorFlow Lite Micro's reference kernels. */
#pragma once

#include "common/call.h"

/* real = fraction * 2^(exponent - 31) */
typedef struct {
  int32_t fraction, exponent;
} snug_multiplier;

/* Constants are little-endian on every CPU. Compilers turn this into one load where they can. */
static inline int32_t snug_load_s32(const uint8_t *bytes) {
  return (int32_t)(bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24);
}

/* a * b / 2^31, with ties upward. */
static inline int32_t snug_high_product(int32_t a, int32_t b) {
  return (int32_t)(((int64_t)a * b + (1 << 30)) >> 31);
}

/* value / 2^shift, with ties away from zero. */
static inline int32_t snug_round_shift(int32_t value, int32_t shift) {
  const int32_t mask = (int32_t)(((uint32_t)1 << shift) - 1);
  return (value >> shift) + ((value & mask) > (mask >> 1) + (value < 0));
}

static inline int32_t snug_rescale(int32_t value, snug_multiplier multiplier) {
  if (multiplier.exponent > 0) {
    return snug_high_product((int32_t)((uint32_t)value << multiplier.exponent), multiplier.fraction);
  }
  return snug_round_shift(snug_high_product(value, multiplier.fraction), -multiplier.exponent);
}

/* The last part of every int8 result. The limits include the zero point. */
typedef struct {
  int16_t zero_point, min, max;
} snug_limits;

static inline int8_t snug_saturate(int32_t value, snug_limits limits) {
  if (value < limits.min - limits.zero_point) return (int8_t)limits.min;
  if (value > limits.max - limits.zero_point) return (int8_t)limits.max;
  return (int8_t)(value + limits.zero_point);
}
