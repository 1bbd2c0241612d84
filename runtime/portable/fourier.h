#pragma once

#include "common/call.h"

/* Weights: the cosine and sine of -2 pi i / length, for each i below length / 2. */
typedef struct {
  int32_t row_vectors, length;
} snug_fourier_params;

void snug_fourier(const snug_fourier_params *p, const snug_call *call);
