/* A dense layer whose input arrives in rows, each of which adds to the 32-bit sums. */
#pragma once

#include "dsp/cpu.h"

typedef void snug_dsp_sum_tiles(const int8_t *input, const uint8_t *weights, int32_t *sums, int32_t tiles);

typedef struct {
  snug_dsp_sum_tiles *full, *ragged; /* NULL where there is no such tile */
  int32_t channels;
  int32_t full_row_bytes, ragged_row_bytes; /* of weights */
  int32_t ragged_offset;
} snug_dsp_partial_dense_params;

void snug_dsp_partial_dense(const snug_dsp_partial_dense_params *params, const snug_call *call);
