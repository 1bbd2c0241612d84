#pragma once

#include "common/call.h"

/* From uint32 to int16. Weights: log2(1 + x) - x as uint16 in Q0.16, for x from 0 to 1 in 128 steps. */
typedef struct {
  int32_t count;
  int32_t shift;
  uint32_t scale;
} snug_scaled_log_params;

void snug_scaled_log(const snug_scaled_log_params *p, const snug_call *call);
