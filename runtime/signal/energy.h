#pragma once

#include "common/call.h"

/* From complex int16 to uint32, which is 0 outside [first, end). */
typedef struct {
  int32_t count;
  int32_t first, end;
} snug_energy_params;

void snug_energy(const snug_energy_params *p, const snug_call *call);
