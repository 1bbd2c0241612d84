#pragma once

#include "common/call.h"

/* Adds rows of a dense layer's input to its int32 sums. The weights are [outputs, rows, row_depth]. */
typedef struct {
  int32_t outputs, rows, row_depth;
} snug_helium_partial_dense_params;

void snug_helium_partial_dense(const snug_helium_partial_dense_params *p, const snug_call *call);

/* Add `depth` products to one sum, or to each of four whose weights lie `stride` bytes apart. */
void snug_helium_dot_1(int32_t *sum, const int8_t *input, const uint8_t *weights, int32_t depth);
void snug_helium_dot_4(int32_t *sums, const int8_t *input, const uint8_t *weights, int32_t depth,
                       int32_t stride);
