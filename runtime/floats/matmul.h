#pragma once

#include "common/walk.h"
#include "linear/f32.h"

/* Products of matrices that are both inputs, in sums of one block. An output row takes the row of each input
 * that its walk gives, and a row of the second is a whole matrix. Weights: a bias for each column. */
typedef struct {
  snug_walk first_rows, second_rows;
  int32_t depth, columns;
  int32_t first_depth_step;  /* 1, or the height of a transposed matrix's product */
  int32_t transposes_second; /* then the first is not transposed */
  int32_t has_biases;
  snug_f32_range range;
} snug_float_matmul_params;

void snug_float_matmul(const snug_float_matmul_params *p, const snug_call *call);
