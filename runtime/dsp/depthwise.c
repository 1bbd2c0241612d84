#include "dsp/depthwise.h"

void snug_dsp_depthwise(const snug_dsp_depthwise_params *params, const snug_call *call) {
  const snug_window *window = &params->window;
  uintptr_t rows[SNUG_DSP_MOST_WINDOW_ROWS + 1];
  rows[window->y.size] = SNUG_DSP_END_OF_ROWS;
  int8_t *output = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; ++row) {
    const snug_taps taps = snug_row_taps(window, row);
    for (int32_t tap = 0; tap < window->y.size; ++tap) {
      rows[tap] = SNUG_DSP_PADDING_ROW;
      if (tap >= taps.first && tap < taps.end) {
        rows[tap] = (uintptr_t)snug_row(call, 0, taps.origin + tap * window->y.dilation);
      }
    }
    const int inner = taps.end - taps.first == window->y.size;
    for (const snug_dsp_strips *strips = params->strips; strips->count; ++strips) {
      snug_dsp_strip *const strip = inner ? strips->inner : strips->outer;
      const int32_t strip_bytes = strips->pixels * params->input_channels;
      for (int32_t index = 0; index < strips->count; ++index) {
        const int32_t offset = strips->offset + index * strip_bytes * window->x.stride;
        for (int32_t copy = 0; copy < params->multiplier; ++copy) {
          strip(rows, call->weights + copy * params->weight_bytes, output + copy, offset);
        }
        output += strip_bytes * params->multiplier;
      }
    }
  }
}
