#pragma once

#include "common/walk.h"

/* A slice or a transpose. An output row is `runs` runs of `run_length` units. Positions are in bytes. */
typedef struct {
  snug_walk rows; /* where each output row starts in the input as a whole */
  int32_t row_bytes, unit_bytes;
  int32_t folds; /* the call's output is then all the rows, whose parts may interleave */
  int32_t runs, run_length;
  snug_walk from, to;
  int32_t from_step, to_step;
} snug_gather_params;

void snug_gather(const snug_gather_params *p, const snug_call *call);
