#include "dsp/signal_depthwise.h"

void snug_dsp_signal_depthwise(const snug_dsp_signal_depthwise_params *params, const snug_call *call) {
  const snug_axis *axis = &params->axis;
  const int8_t *padding = (const int8_t *)call->weights + params->multiplier * params->weight_bytes;
  const int8_t *rows[SNUG_DSP_MOST_SIGNAL_ROWS];
  int8_t *output = call->output;
  for (int32_t row = call->first_row, end = row + call->row_count; row < end;) {
    const int32_t signal = row / axis->out, index = row - signal * axis->out;
    const snug_dsp_signal_strips *strip = params->strips;
    while (strip->rows > snug_dsp_min(end - row, axis->out - index)) ++strip;
    const int8_t **entry = rows;
    for (int32_t made = 0; made < strip->rows; ++made) {
      for (int32_t tap = made ? axis->size - params->fresh_taps : 0; tap < axis->size; ++tap) {
        const int32_t at = (index + made) * axis->stride - axis->pad + tap * axis->dilation;
        *entry++ = at >= 0 && at < axis->in ? snug_row(call, 0, signal * axis->in + at) : padding;
      }
    }
    for (int32_t copy = 0; copy < params->multiplier; ++copy) {
      strip->make(rows, call->weights + copy * params->weight_bytes, output + copy);
    }
    output += strip->rows * params->output_channels;
    row += strip->rows;
  }
}
