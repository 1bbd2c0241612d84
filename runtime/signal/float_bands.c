#include "signal/float_bands.h"

void snug_float_bands(const snug_float_bands_params *p, const snug_call *call) {
  const snug_f32_range range = p->range;
  float *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const float *vector = (const void *)snug_row(call, 0, row);
    for (int32_t left = p->row_vectors; left > 0; left--, vector += p->inputs) {
      const float *weight = (const void *)call->weights;
      for (const float *const out_end = out + p->outputs; out != out_end; out++) {
        int32_t band[2];
        memcpy(band, weight, sizeof band);
        const float bias = weight[2], *in = vector + band[0], *const end = in + band[1];
        float sum = 0;
        for (weight += 3; in != end; in++) sum += *in * *weight++;
        snug_f32_put(out, sum + bias, range);
      }
    }
  }
}
