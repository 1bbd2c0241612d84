#pragma once

#include "common/fixed_point.h"

/* The inputs take turns, every `period` rows. Weights: how many rows each gives, in 32 bits. */
typedef struct {
  int32_t period, row_bytes;
} snug_concat_rows_params;

void snug_concat_rows(const snug_concat_rows_params *p, const snug_call *call);
