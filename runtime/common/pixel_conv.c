#include "common/pixel_conv.h"

void snug_pixel_conv(const snug_pixel_conv_params *p, const snug_call *call) {
  const int8_t *input;
  snug_patches patches = p->patches;
  patches.runs = &input;
  patches.weights = call->weights;
  int8_t *out = call->output;
  for (int32_t row = call->first_row, end = row + call->row_count, rows; row < end; row += rows) {
    rows = snug_adjacent_rows(call, 0, row, end - row);
    input = snug_row(call, 0, row);
    p->loop(&patches, out, rows * p->width);
    out += (ptrdiff_t)rows * p->width * patches.out_step_bytes;
  }
}
