/* Sums of products of int8 values and int8 weights, where both have zero points. They wrap to 32 bits. */
#pragma once

#include "common/fixed_point.h"
#include "linear/tuning.h"

enum { SNUG_S8_OFFSET_PIXELS = 2, SNUG_S8_OFFSET_VECTORS = 4, SNUG_S8_OFFSET_LANES = 1 };

typedef int8_t snug_s8_offset_value, snug_s8_offset_weight;
typedef uint32_t snug_s8_offset_factors, snug_s8_offset_sums;
typedef struct {
  uint32_t bias;
  snug_multiplier multiplier;
  int32_t zero_point;
} snug_s8_offset_record;
typedef struct {
  int32_t in_zero_point;
  snug_limits limits;
} snug_s8_offset_rule;

#define snug_s8_offset_input(at, rule) ((uint32_t)(*(at) - (rule).in_zero_point))
#define snug_s8_offset_inputs(at, count, rule) snug_s8_offset_input(at, rule)
#define snug_s8_offset_weights(at, record) ((uint32_t)(*(at) - (record)->zero_point))
#define snug_s8_offset_add(sums, weights, input) ((sums) + (weights) * (input))
#define snug_s8_offset_finish(out, sums, count, record, rule) \
  (*(out) =                                                   \
       snug_saturate(snug_rescale((int32_t)((sums) + (record)->bias), (record)->multiplier), (rule).limits))
