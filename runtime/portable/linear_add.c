#include "portable/linear_add.h"

void snug_linear_add(const snug_linear_add_params *p, const snug_call *call) {
  const snug_linear_add_params form = *p; /* a copy, which stores to int8_t cannot alias */
  const int32_t min = form.limits.min, max = form.limits.max; /* the form's offset has the zero point */
  int8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const int8_t *a = snug_row(call, 0, row), *b = snug_row(call, 1, row);
    for (const int8_t *const end = out + form.row_bytes; out != end;) {
      const uint32_t sum = (uint32_t)*a++ * (uint32_t)form.first + (uint32_t)*b++ * (uint32_t)form.second;
      int32_t value = (int32_t)(sum + (uint32_t)form.offset) >> form.shift;
      if (value < min) value = min;
      if (value > max) value = max;
      *out++ = (int8_t)value;
    }
  }
}
