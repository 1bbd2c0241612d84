#include "portable/nearest.h"

void snug_nearest(const snug_nearest_params *p, const snug_call *call) {
  const uint8_t *rows = call->weights, *columns = rows + 4 * (size_t)p->out_height;
  const int32_t bytes = p->pixel_bytes;
  int8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const int32_t source = snug_load_s32(rows + 4 * (size_t)(row % p->out_height));
    const int8_t *line = snug_row(call, 0, row / p->out_height * p->in_height + source);
    for (int32_t column = 0; column < p->out_width; column++, out += bytes) {
      memcpy(out, line + snug_load_s32(columns + 4 * (size_t)column) * bytes, (size_t)bytes);
    }
  }
}
