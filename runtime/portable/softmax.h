#pragma once

#include "common/fixed_point.h"

/* Weights: the Q0.31 exponential for each distance below the maximum, as far as it is not 0. */
typedef struct {
  int32_t row_vectors, depth;
  int32_t exponentials;
} snug_softmax_params;

void snug_softmax(const snug_softmax_params *p, const snug_call *call);
