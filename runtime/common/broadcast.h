/* Combines the bytes of two inputs of any shapes, with a loop that takes them pair by pair. An output row is
 * blocks of runs. Whatever does not lie as that loop reads it is first spread out on the stack. */
#pragma once

#include "common/pairs.h"
#include "common/walk.h"

typedef struct {
  snug_walk rows, blocks;
  int32_t run_step;
  int32_t step; /* within a run: 0 or 1 */
} snug_broadcast_side;

typedef struct {
  snug_pair_loop *loop;
  int32_t blocks, runs, run_bytes;
  int32_t runs_at_once, bytes_at_once; /* in a call of the loop */
  snug_broadcast_side a, b;
} snug_broadcast_params;

void snug_broadcast(const snug_broadcast_params *p, const snug_call *call);
