#include "signal/float_energy.h"

void snug_float_energy(const snug_float_energy_params *p, const snug_call *call) {
  float *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const float *in = (const void *)snug_row(call, 0, row);
    for (const float *const end = out + p->row_pairs; out != end; in += 2)
      *out++ = in[0] * in[0] + in[1] * in[1];
  }
}
