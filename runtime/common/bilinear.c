#include "common/bilinear.h"

void snug_bilinear(const snug_bilinear_params *p, const snug_call *call) {
  const snug_blend_tap *rows = (const void *)call->weights;
  int8_t *output = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const snug_blend_tap y = rows[row % p->out_height];
    const int32_t top = row / p->out_height * p->in_height;
    const snug_blend blend = {snug_row(call, 0, top + y.low),
                              snug_row(call, 0, top + y.high),
                              rows + p->out_height,
                              y.share,
                              p->channels,
                              p->out_width};
    p->loop(&blend, output);
    output += p->out_width * p->channels;
  }
}
