/* Sums of products of int16 values and int8 weights, in 64 bits. */
#pragma once

#include "linear/wide.h"

enum { SNUG_S16X8_WIDE_PIXELS = 2, SNUG_S16X8_WIDE_VECTORS = 2, SNUG_S16X8_WIDE_LANES = 1 };

typedef snug_s16_value snug_s16x8_wide_value;
typedef int8_t snug_s16x8_wide_weight;
typedef int64_t snug_s16x8_wide_factors, snug_s16x8_wide_sums;
typedef snug_wide_record snug_s16x8_wide_record;
typedef snug_s16_rule snug_s16x8_wide_rule;

#define snug_s16x8_wide_input(at, rule) (snug_s16_get(at) - (rule).in_zero_point)
#define snug_s16x8_wide_inputs(at, count, rule) snug_s16x8_wide_input(at, rule)
#define snug_s16x8_wide_weights(at, record) (*(at))
#define snug_s16x8_wide_add(sums, weights, input) ((sums) + (weights) * (input))
#define snug_s16x8_wide_finish(out, sums, count, record, rule) \
  snug_s16_finish(out, snug_rescale_wide(sums, record), rule)
