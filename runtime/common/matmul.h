/* Products of two int8 matrices that are both inputs. An output row takes the row of each input that its walk
 * gives. A row of the second input is a whole matrix, and so is one of a transposed first. Scratch: a column
 * of that. */
#pragma once

#include "common/fixed_point.h"
#include "common/walk.h"

/* What a routine in assembly has built in. */
typedef struct {
  int32_t depth_step, column_step; /* of the matrix */
  int32_t first_zero_point, second_zero_point;
  snug_multiplier multiplier;
  snug_limits limits;
} snug_matmul_rule;

typedef void snug_matmul_row(const int8_t *vector, const int8_t *matrix, int8_t *output, int32_t depth,
                             int32_t columns, const snug_matmul_rule *rule);

typedef struct {
  snug_matmul_row *make_row;
  snug_walk first_rows, second_rows;
  int32_t sharing_rows; /* runs of this many take one matrix, and the first input's rows in turn */
  int32_t depth, columns;
  int32_t first_depth_step; /* 1, or the height of a transposed matrix's product */
  snug_matmul_rule rule;
} snug_matmul_params;

void snug_matmul(const snug_matmul_params *p, const snug_call *call);
