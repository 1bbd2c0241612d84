#pragma once

#include "common/pairs.h"
#include "common/walk.h"

/* An input that may be broadcast. An output row is blocks of runs. */
typedef struct {
  snug_walk rows;     /* the row that each output row reads */
  snug_walk blocks;   /* the byte at which each block starts in that row */
  int32_t step_bytes; /* from one run to the next */
} snug_spread_input;

/* Combines two inputs, run by run. */
typedef struct {
  snug_pair_loop *loop;
  snug_spread_input first, second;
  int32_t blocks, runs, run_bytes; /* of the output */
} snug_spread_pairs_params;

void snug_spread_pairs(const snug_spread_pairs_params *p, const snug_call *call);
