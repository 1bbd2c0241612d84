#pragma once

#include "common/call.h"
#include "linear/f32.h"

/* Weights: for each output, the first input and the width of its band as int32, its bias, and its weights. */
typedef struct {
  int32_t row_vectors, inputs, outputs;
  snug_f32_range range;
} snug_float_bands_params;

void snug_float_bands(const snug_float_bands_params *p, const snug_call *call);
