#include "portable/nearest.h"

#include "common/copy.h"

void snug_nearest(const snug_nearest_params *p, const snug_call *call) {
  const uint8_t *rows = call->weights, *columns = rows + 4 * (size_t)p->out_height;
  const int32_t bytes = p->pixel_bytes, width = p->out_width;
  const int8_t *previous = NULL;
  int8_t *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++, out += width * bytes) {
    const int32_t source = snug_load_s32(rows + 4 * (size_t)(row % p->out_height));
    const int8_t *line = snug_row(call, 0, row / p->out_height * p->in_height + source);
    if (line == previous) {
      snug_copy_bytes(out, out - width * bytes, width * bytes);
      continue;
    }
    previous = line;
    for (int32_t column = 0; column < width; column++) {
      snug_copy_bytes(out + column * bytes, line + snug_load_s32(columns + 4 * (size_t)column) * bytes,
                      bytes);
    }
  }
}
