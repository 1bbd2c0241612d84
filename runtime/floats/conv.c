#include "floats/sweep.h"

void snug_float_conv(const snug_float_conv_params *p, const snug_call *call) {
  const snug_axis *y = &p->window.y, *x = &p->window.x;
  const int32_t phases = p->transposed ? x->stride : 1;
  float *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    for (int32_t phase = 0; phase < phases && phase < x->out; phase++) {
      snug_sweep(p, call, row / y->out * y->in, row % y->out, phase, (x->out - 1 - phase) / phases + 1,
                 snug_floats_after(out, phase * p->out_bytes), 0);
    }
    out = snug_floats_after(out, x->out * p->out_bytes);
  }
}
