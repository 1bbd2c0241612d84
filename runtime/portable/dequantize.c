#include "portable/dequantize.h"

void snug_dequantize(const snug_dequantize_params *p, const snug_call *call) {
  /* Flipping the top bit of an int8 adds 128 and makes it a uint8. */
  const int32_t flip = p->is_unsigned ? 0 : 128, zero_point = p->zero_point + flip, count = p->row_elements;
  const float scale = p->scale;
  uint8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const uint8_t *in = (const uint8_t *)snug_row(call, 0, row);
    for (int32_t i = 0; i < count; i++, out += sizeof(float)) {
      const float x = scale * (float)((in[i] ^ flip) - zero_point);
      memcpy(out, &x, sizeof x);
    }
  }
}
