#include "portable/lookup.h"

void snug_lookup(const snug_lookup_params *p, const snug_call *call) {
  const uint8_t *table = call->weights;
  const int32_t count = p->row_bytes;
  uint8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const uint8_t *in = (const uint8_t *)snug_row(call, 0, row);
    for (int32_t i = 0; i < count; i++) *out++ = table[in[i]];
  }
}
