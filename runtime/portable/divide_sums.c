#include "portable/divide_sums.h"

void snug_divide_sums(const snug_divide_sums_params *p, const snug_call *call) {
  int8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const int32_t *sums = (const void *)snug_row(call, 0, row);
    for (int32_t i = 0; i < p->row_sums; i++)
      *out++ = snug_saturate(snug_average(sums[i], p->count), p->limits);
  }
}
