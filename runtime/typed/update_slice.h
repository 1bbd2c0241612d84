#pragma once

#include "common/walk.h"
#include "typed/indices.h"
#include "typed/patch.h"

/* Inputs: values, a block of `runs` runs, and its first index on each axis. */
typedef struct {
  int32_t index_bytes, rank;
  struct {
    int32_t most, stride_bytes;
  } axes[6];
  int32_t runs, run_bytes;
  snug_walk to; /* where each run goes, from that corner */
} snug_update_slice_params;

void snug_update_slice(const snug_update_slice_params *p, const snug_call *call);
