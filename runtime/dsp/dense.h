/* One input vector at a time, read in place, times tiles of four output channels. */
#pragma once

#include "dsp/cpu.h"

typedef void snug_dsp_dense_tiles(const int8_t *input, const uint8_t *weights, int8_t *output, int32_t tiles);

typedef struct {
  snug_dsp_dense_tiles *full, *ragged; /* NULL where there is no such tile */
  int32_t channels;
  int32_t ragged_offset; /* where the weights of the ragged tile start */
} snug_dsp_dense_params;

void snug_dsp_dense(const snug_dsp_dense_params *params, const snug_call *call);
