#pragma once

#include "common/call.h"

/* Inputs: the values, then perhaps a scale, then perhaps a bias. */
typedef struct {
  int32_t row_vectors, depth;
  float epsilon;
  int32_t centres; /* 0 leaves the mean in, for an RMS norm */
  int32_t inputs;
} snug_layer_norm_float32_params;

void snug_layer_norm_float32(const snug_layer_norm_float32_params *p, const snug_call *call);
