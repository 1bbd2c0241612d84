#pragma once

#include "avx2/lanes.h"

/* Adds some rows of a dense layer's input to its int32 sums. Weights: int8 [outputs, rows, row_depth]. */
typedef struct {
  int32_t rows, row_depth, outputs;
} snug_avx2_partial_dense_params;

void snug_avx2_partial_dense(const snug_avx2_partial_dense_params *p, const snug_call *call);
