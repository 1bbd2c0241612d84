/* Sums of products of int16 values and int8 weights, which wrap to 32 bits. */
#pragma once

#include "linear/s16.h"

enum { SNUG_S16X8_PIXELS = 2, SNUG_S16X8_VECTORS = 4, SNUG_S16X8_LANES = 1 };

typedef snug_s16_value snug_s16x8_value;
typedef int8_t snug_s16x8_weight;
typedef uint32_t snug_s16x8_factors, snug_s16x8_sums;
typedef struct {
  uint32_t bias;
  snug_multiplier multiplier;
} snug_s16x8_record;
typedef snug_s16_rule snug_s16x8_rule;

#define snug_s16x8_input(at, rule) ((uint32_t)(snug_s16_get(at) - (rule).in_zero_point))
#define snug_s16x8_inputs(at, count, rule) snug_s16x8_input(at, rule)
#define snug_s16x8_weights(at, record) ((uint32_t)(int32_t) * (at))
#define snug_s16x8_add(sums, weights, input) ((sums) + (weights) * (input))
#define snug_s16x8_finish(out, sums, count, record, rule) \
  snug_s16_finish(out, snug_rescale((int32_t)((sums) + (record)->bias), (record)->multiplier), rule)
