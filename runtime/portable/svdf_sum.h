#pragma once

#include "portable/svdf.h"

/* Weights: each unit's 32-bit bias with the histories' zero point, then [filters, memory] of their type. */
typedef struct {
  snug_svdf size;
  snug_multiplier multiplier;
  snug_limits limits;
} snug_svdf_sum_params;

void snug_svdf_sum(const snug_svdf_sum_params *p, const snug_call *call);
