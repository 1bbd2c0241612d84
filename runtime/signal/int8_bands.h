#pragma once

#include "common/fixed_point.h"

/* Weights: for each output, its record, the first input and the width of its band as int32, and its weights.
 */
typedef struct {
  int32_t row_vectors, inputs, outputs;
  snug_limits limits;
} snug_int8_bands_params;

void snug_int8_bands(const snug_int8_bands_params *p, const snug_call *call);
