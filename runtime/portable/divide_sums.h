#pragma once

#include "common/fixed_point.h"
#include "portable/average.h"

/* Ends a pool over a whole image. */
typedef struct {
  int32_t row_sums, count;
  snug_limits limits;
} snug_divide_sums_params;

void snug_divide_sums(const snug_divide_sums_params *p, const snug_call *call);
