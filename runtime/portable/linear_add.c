#include "portable/linear_add.h"

void snug_linear_add(const snug_linear_add_params *p, const snug_call *call) {
  const snug_linear_add_params form = *p; /* a copy, which stores to int8_t cannot alias */
  int8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const int8_t *a = snug_row(call, 0, row), *b = snug_row(call, 1, row);
    for (int32_t i = 0; i < form.row_bytes; i++) {
      const uint32_t sum = (uint32_t)a[i] * (uint32_t)form.first + (uint32_t)b[i] * (uint32_t)form.second;
      *out++ = snug_saturate((int32_t)(sum + (uint32_t)form.offset) >> form.shift, form.limits);
    }
  }
}
