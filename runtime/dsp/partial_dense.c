#include "dsp/partial_dense.h"

void snug_dsp_partial_dense(const snug_dsp_partial_dense_params *params, const snug_call *call) {
  const int32_t tiles = params->channels >> 2;
  const uint8_t *ragged_weights = call->weights + params->ragged_offset;
  int32_t *sums = call->output;
  if (call->first_row == 0) memset(sums, 0, (size_t)params->channels * sizeof *sums);
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; ++row) {
    const int8_t *input = snug_row(call, 0, row);
    if (params->full) params->full(input, call->weights + row * params->full_row_bytes, sums, tiles);
    if (params->ragged)
      params->ragged(input, ragged_weights + row * params->ragged_row_bytes, sums + 4 * tiles, 1);
  }
}
