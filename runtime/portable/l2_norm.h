#pragma once

#include "common/fixed_point.h"

/* From int8 to int8 in steps of 1/128. */
typedef struct {
  int32_t row_vectors, depth;
  int32_t zero_point;
} snug_l2_norm_params;

void snug_l2_norm(const snug_l2_norm_params *p, const snug_call *call);
