#include "dsp/dense.h"

void snug_dsp_dense(const snug_dsp_dense_params *params, const snug_call *call) {
  const int32_t tiles = params->channels >> 2;
  int8_t *output = call->output;
  for (int32_t row = 0; row < call->row_count; ++row, output += params->channels) {
    const int8_t *input = snug_row(call, 0, call->first_row + row);
    if (params->full) params->full(input, call->weights, output, tiles);
    if (params->ragged) params->ragged(input, call->weights + params->ragged_offset, output + 4 * tiles, 1);
  }
}
