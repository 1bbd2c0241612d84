#pragma once

#include "common/call.h"

/* A pad that repeats its input. An output row is `runs` runs, each a line of units along axes[0]. */
typedef struct {
  enum { SNUG_BORDER_REFLECT, SNUG_BORDER_SYMMETRIC, SNUG_BORDER_EDGE, SNUG_BORDER_WRAP } mode;
  int32_t depth, depth_in_row; /* of the axes, innermost first */
  struct {
    int32_t in, out, before;
  } axes[7];
  int32_t runs, unit_bytes;
} snug_border_params;

void snug_border(const snug_border_params *p, const snug_call *call);
