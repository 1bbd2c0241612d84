#pragma once

#include "common/reciprocal.h"
#include "typed/curve.h"
#include "typed/each.h"

/* Weights: the curves of exp(x) over [-10, 0] and of 1 / (1 + x) over [0, 1], in Q0.15. */
typedef struct {
  int32_t row_vectors, depth;
  snug_multiplier multiplier; /* from the input to the first curve */
} snug_softmax_int16_params;

void snug_softmax_int16(const snug_softmax_int16_params *p, const snug_call *call);
