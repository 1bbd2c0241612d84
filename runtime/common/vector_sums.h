/* The 32-bit sum of each int8 vector, for a mean along the last axis. */
#pragma once

#include "common/moments.h"

typedef struct {
  snug_moments_loop *moments;
  int32_t row_vectors, depth;
} snug_vector_sums_params;

void snug_vector_sums(const snug_vector_sums_params *p, const snug_call *call);
