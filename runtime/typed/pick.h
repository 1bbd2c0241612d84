#pragma once

#include "typed/indices.h"

/* Inputs: values, and indices. An output row is `count` parts from each of `row_slabs` slabs. */
typedef struct {
  snug_parts parts; /* of a slab */
  int32_t row_slabs, slab_bytes, count;
  int32_t sharing_slabs; /* so many in a row use the same indices */
  int32_t row_step;      /* 1, or 0 if the values are one slab that every row picks from */
} snug_pick_params;

void snug_pick(const snug_pick_params *p, const snug_call *call);
