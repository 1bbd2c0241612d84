#pragma once

#include "common/walk.h"
#include "zdnn/stick.h"

/* Products with constant matrices. Weights: those matrices, as 3DS. For each output row, the walks give a
 * row of the input and the number of a matrix. */
typedef struct {
  snug_walk first_rows, matrices;
  int32_t depth, columns;
  int32_t first_depth_step; /* 1, or the height of a transposed matrix's product */
} snug_zdnn_matmul_params;

void snug_zdnn_matmul(const snug_zdnn_matmul_params *p, const snug_call *call);
