#pragma once

#include "common/walk.h"

/* Weights: the element to fill with. */
typedef struct {
  int32_t depth; /* of the axes that count rows, innermost first */
  struct {
    int32_t in, out, before;
  } axes[5];
  int32_t row_bytes, element_bytes;
  int32_t runs, run_bytes;
  snug_walk to; /* where each run of an input row goes */
} snug_pad_params;

void snug_pad(const snug_pad_params *p, const snug_call *call);
