#pragma once

#include "s16/runs.h"

enum { SNUG_S16_ROWS_AT_ONCE = 16 };

/* Adds rows of a 16x8 dense layer's input to its sums. Each row is a run. */
typedef struct {
  snug_runs runs;
  int32_t rows;
  uint32_t sums_bytes;
} snug_s16_dense_rows_params;

void snug_s16_dense_rows(const snug_s16_dense_rows_params *p, const snug_call *call);
