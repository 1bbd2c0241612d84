/* Combines each vector of one input with one byte of the other, as a normalisation does. */
#pragma once

#include "common/pairs.h"

typedef struct {
  snug_pair_loop *loop;
  int32_t row_vectors, vector_bytes;
  int32_t scalars_input; /* 0 or 1 */
} snug_scalars_params;

void snug_scalars(const snug_scalars_params *p, const snug_call *call);
