#pragma once

#include "fourier/pass.h"

typedef struct {
  snug_pass_function *function;
  int32_t radix;
} snug_cf32_factor;

/* A transform of `count` complex values, or of twice as many real ones, which it takes in pairs.
 * Weights: the turns; for real values, count / 2 more that tell the even from the odd; and for each group of
 * the first pass, the int32 index of its first input.
 * Scratch: what the passes need; and before that, on the way back to real values, `count` complex ones. */
typedef struct {
  int32_t row_vectors, count;
  int32_t is_real, is_inverse;
  const snug_cf32_factor *factors; /* of `count`, in the order of their passes */
} snug_cf32_fourier_params;

void snug_cf32_fourier(const snug_cf32_fourier_params *p, const snug_call *call);
