#include "portable/quantize.h"

void snug_quantize(const snug_quantize_params *p, const snug_call *call) {
  const float low = (float)(p->min - p->zero_point), high = (float)(p->max - p->zero_point);
  uint8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const int8_t *in = snug_row(call, 0, row);
    for (int32_t i = 0; i < p->row_elements; i++) {
      float x;
      memcpy(&x, in + (size_t)i * sizeof x, sizeof x);
      x /= p->scale;
      x = x >= low ? (x <= high ? x : high) : (x < low ? low : 0.0f);
      const int32_t whole = (int32_t)x;
      const float rest = x - (float)whole;
      *out++ = (uint8_t)(whole + (rest >= 0.5f) - (rest <= -0.5f) + p->zero_point);
    }
  }
}
