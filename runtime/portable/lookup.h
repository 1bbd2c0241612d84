#pragma once

#include "common/call.h"

/* Any function of one byte. Weights: its 256 results. */
typedef struct {
  int32_t row_bytes;
} snug_lookup_params;

void snug_lookup(const snug_lookup_params *p, const snug_call *call);
