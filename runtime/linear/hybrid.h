/* Sums of products of floats and int8 weights. The weights' scale is applied once, to the sum. */
#pragma once

#include "linear/f32.h"

enum { SNUG_HYBRID_PIXELS = 4, SNUG_HYBRID_VECTORS = 4, SNUG_HYBRID_LANES = 1 };

typedef float snug_hybrid_value, snug_hybrid_factors, snug_hybrid_sums;
typedef int8_t snug_hybrid_weight;
typedef struct {
  float bias, scale;
} snug_hybrid_record;
typedef snug_f32_range snug_hybrid_rule;

#define snug_hybrid_input(at, rule) (*(at))
#define snug_hybrid_inputs(at, count, rule) (*(at))
#define snug_hybrid_weights(at, record) ((float)*(at))
#define snug_hybrid_add(sums, weights, input) ((sums) + (weights) * (input))
#define snug_hybrid_finish(out, sums, count, record, rule) \
  snug_f32_put(out, (record)->scale *(sums) + (record)->bias, rule)
