#pragma once

#include "common/call.h"

/* Adds rows of a dense layer's input to its int32 sums. The weights are [outputs, rows, row_depth]. */
typedef struct {
  int32_t outputs, rows, row_depth;
} snug_helium_partial_dense_params;

void snug_helium_partial_dense(const snug_helium_partial_dense_params *p, const snug_call *call);

/* Adds `depth` products to each of some sums, whose weights lie `stride` bytes apart. */
typedef void snug_helium_dot(int32_t *sums, const int8_t *input, const uint8_t *weights, int32_t depth,
                             int32_t stride);
snug_helium_dot snug_helium_dot_1, snug_helium_dot_4;
