#pragma once

#include "common/call.h"

/* From uint32 to uint64. Weights, all uint16: for each band its first bin, its width, and that many more. */
typedef struct {
  int32_t bands;
} snug_filter_bank_params;

void snug_filter_bank(const snug_filter_bank_params *p, const snug_call *call);
