#pragma once

#include "common/walk.h"

/* Folds int8 rows into int32 sums or maxima; `fold` input rows go into each row of results.
 * A row is `blocks` matrices of `height` by `width`. The columns of block b fold into the results
 * that start at position b of `targets`. */
typedef struct {
  int32_t fold, row_results;
  int32_t blocks, height, width;
  snug_walk targets;
  int32_t takes_maximum;
} snug_reduce_params;

void snug_reduce(const snug_reduce_params *p, const snug_call *call);
