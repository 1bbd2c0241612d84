#include "portable/dequantize.h"

void snug_dequantize(const snug_dequantize_params *p, const snug_call *call) {
  uint8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const int8_t *in = snug_row(call, 0, row);
    for (int32_t i = 0; i < p->row_elements; i++, out += sizeof(float)) {
      const float x = p->scale * (float)((p->is_unsigned ? (uint8_t)in[i] : in[i]) - p->zero_point);
      memcpy(out, &x, sizeof x);
    }
  }
}
