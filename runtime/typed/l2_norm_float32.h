#pragma once

#include "common/call.h"

typedef struct {
  int32_t row_vectors, depth;
  float epsilon; /* the least norm */
} snug_l2_norm_float32_params;

void snug_l2_norm_float32(const snug_l2_norm_float32_params *p, const snug_call *call);
