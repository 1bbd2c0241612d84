#pragma once

#include "thumb1/routines.h"

enum { SNUG_THUMB1_PARTIAL_WORDS = 24 };

/* Weights are [output][row][word]. */
typedef struct {
  snug_thumb1_move *widen;
  snug_thumb1_tile *tile;
  int32_t rows, row_depth, outputs;
} snug_thumb1_partial_dense_params;

void snug_thumb1_partial_dense(const snug_thumb1_partial_dense_params *p, const snug_call *call);
