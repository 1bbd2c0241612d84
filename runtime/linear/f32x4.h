/* Sums of products of floats, in scalar registers.
 *
 * The kernels that sum products are written once, over an arithmetic like this one. A tile is PIXELS
 * pixels by VECTORS vectors of LANES output channels. Each channel has a record, and the layer a rule.
 * Every sum takes its products in the order of the weights, so no tile or band changes a result. */
#pragma once

#include "linear/f32.h"

enum { SNUG_F32X4_PIXELS = 4, SNUG_F32X4_VECTORS = 4, SNUG_F32X4_LANES = 1 };

typedef float snug_f32x4_value, snug_f32x4_weight, snug_f32x4_factors, snug_f32x4_sums;
typedef float snug_f32x4_record; /* the bias */
typedef snug_f32_range snug_f32x4_rule;

/* One input for every lane; then an input for each of `count` lanes; then a weight for each lane. */
#define snug_f32x4_input(at, rule) (*(at))
#define snug_f32x4_inputs(at, count, rule) (*(at))
#define snug_f32x4_weights(at, record) (*(at))

#define snug_f32x4_add(sums, weights, input) ((sums) + (weights) * (input))

/* Writes `count` lanes. */
#define snug_f32x4_finish(out, sums, count, record, rule) snug_f32_put(out, (sums) + *(record), rule)
