#pragma once

#include "portable/exponentials.h"

/* From int8 to int8 or int16. */
typedef struct {
  int32_t row_vectors, depth;
  int32_t exponentials;
  int32_t output_bits;
} snug_softmax_params;

void snug_softmax(const snug_softmax_params *p, const snug_call *call);
