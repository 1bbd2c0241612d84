#pragma once

#include "common/call.h"

/* Inputs: uint32 levels, and the last estimates, which have `extra_bits` more. */
typedef struct {
  int32_t count;
  uint32_t level_weights[2], estimate_weights[2]; /* for even channels, and odd ones */
  int32_t weight_bits, extra_bits;
  int32_t stays_below_level;
} snug_estimate_noise_params;

void snug_estimate_noise(const snug_estimate_noise_params *p, const snug_call *call);
