#pragma once

#include "floats/tile.h"

/* A dense layer whose one input vector arrives in rows. The first function adds rows to the sums, and its
 * weights are the panels. The second makes the output of them, and has the biases and any scales. */
typedef struct {
  snug_panels panels;
  int32_t row_depth;
} snug_float_dense_rows_params, snug_float_dense_sums_params;

void snug_float_dense_rows(const snug_float_dense_rows_params *p, const snug_call *call);
void snug_float_dense_sums(const snug_float_dense_sums_params *p, const snug_call *call);
