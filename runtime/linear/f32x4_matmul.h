#pragma once

#include "common/block_sum.h"
#include "common/walk.h"
#include "linear/f32x4.h"

/* Products of matrices that are both inputs, in an arithmetic of one lane. An output row takes the row of
 * each input that its walk gives. A row of the second input is a whole matrix, and so is one of a transposed
 * first. Weights: a record for each column, or one for them all. */
typedef struct {
  snug_walk first_rows, second_rows;
  int32_t depth, columns;
  int32_t first_depth_step; /* 1, or the height of a transposed matrix's product */
  int32_t second_depth_step, second_column_step;
  int32_t record_step;
  snug_f32x4_rule rule;
} snug_f32x4_matmul_params;

void snug_f32x4_matmul(const snug_f32x4_matmul_params *p, const snug_call *call);
