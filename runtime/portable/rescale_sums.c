#include "portable/rescale_sums.h"

void snug_rescale_sums(const snug_rescale_sums_params *p, const snug_call *call) {
  int8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const uint32_t *sums = (const void *)snug_row(call, 0, row);
    for (int32_t i = 0; i < p->row_sums; i++) {
      *out++ = snug_finish_channel(call->weights + i * p->record_step_bytes, sums[i], p->limits);
    }
  }
}
