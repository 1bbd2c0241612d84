#include "floats/sweep.h"

void snug_float_signal(const snug_float_signal_params *p, const snug_call *call) {
  const snug_axis *y = &p->window.y;
  const int32_t phases = p->transposed ? y->stride : 1;
  float *out = call->output;
  for (int32_t row = call->first_row, end = row + call->row_count, rows; row < end; row += rows) {
    const int32_t signal = row / y->out, first = row - signal * y->out;
    rows = end - row < y->out - first ? end - row : y->out - first;
    for (int32_t phase = 0; phase < phases && phase < rows; phase++) {
      snug_sweep(p, call, signal * y->in, 0, first + phase, (rows - 1 - phase) / phases + 1,
                 snug_floats_after(out, phase * p->out_bytes), 1);
    }
    out = snug_floats_after(out, rows * p->out_bytes);
  }
}
