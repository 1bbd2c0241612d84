/* Combines the bytes of two inputs, pair by pair. The output may lie over an input. */
#pragma once

#include "common/call.h"

typedef void snug_pair_loop(const int8_t *first, const int8_t *second, int8_t *output, int32_t count,
                            const uint8_t *weights);

typedef struct {
  snug_pair_loop *loop;
  int32_t row_bytes;
  /* Unless these are 0, a row of the second input is a vector that repeats over this many of the first's. */
  int32_t vector_bytes, vector_rows;
} snug_pairs_params;

void snug_pairs(const snug_pairs_params *p, const snug_call *call);
