#pragma once

#include "common/call.h"

/* From pairs of floats to the sums of their squares. */
typedef struct {
  int32_t row_pairs;
} snug_float_energy_params;

void snug_float_energy(const snug_float_energy_params *p, const snug_call *call);
