/* Sums of products of two int16 values, in 64 bits. */
#pragma once

#include "linear/wide.h"

enum { SNUG_S16X16_PIXELS = 2, SNUG_S16X16_VECTORS = 2, SNUG_S16X16_LANES = 1 };

typedef snug_s16_value snug_s16x16_value;
typedef snug_s16_value snug_s16x16_weight;
typedef int64_t snug_s16x16_factors, snug_s16x16_sums;
typedef snug_wide_record snug_s16x16_record;
typedef snug_s16_range snug_s16x16_rule;

#define snug_s16x16_input(at, rule) snug_s16_get(at)
#define snug_s16x16_inputs(at, count, rule) snug_s16_get(at)
#define snug_s16x16_weights(at, record) snug_s16_get(at)
#define snug_s16x16_add(sums, weights, input) ((sums) + (weights) * (input))
#define snug_s16x16_finish(out, sums, count, record, rule) \
  snug_s16_put(out, snug_rescale_wide(sums, record), rule)
