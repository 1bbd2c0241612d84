#pragma once

#include "portable/channel.h"

/* Turns int32 sums into int8. Weights: a channel record for each sum of a row, or one for them all. */
typedef struct {
  int32_t row_sums;
  int32_t record_step_bytes;
  snug_limits limits;
} snug_rescale_sums_params;

void snug_rescale_sums(const snug_rescale_sums_params *p, const snug_call *call);
