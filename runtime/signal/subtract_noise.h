#pragma once

#include "common/call.h"

/* Inputs: uint32 levels, and their noise, which has `extra_bits` more. */
typedef struct {
  int32_t count;
  uint32_t least_share;
  int32_t share_bits, extra_bits;
} snug_subtract_noise_params;

void snug_subtract_noise(const snug_subtract_noise_params *p, const snug_call *call);
