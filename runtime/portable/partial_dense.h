#pragma once

#include "portable/dot.h"

/* Adds some rows of a dense layer's input to its int32 sums. Weights: filters, in blocks of eight. */
typedef struct {
  int32_t rows, row_depth, outputs;
} snug_partial_dense_params;

void snug_partial_dense(const snug_partial_dense_params *p, const snug_call *call);
