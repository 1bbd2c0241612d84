#include "signal/apply_window.h"

#include "signal/samples.h"

void snug_apply_window(const snug_apply_window_params *p, const snug_call *call) {
  const int16_t *const window = (const void *)call->weights, *const end = window + p->length;
  const int32_t shift = p->shift;
  int16_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const int16_t *in = (const void *)snug_row(call, 0, row);
    for (int32_t frame = 0; frame < p->row_frames; frame++) {
      SNUG_SAMPLE_LOOP
      for (const int16_t *weight = window; weight != end; weight++)
        *out++ = snug_saturate_sample(*in++ * *weight >> shift);
    }
  }
}
