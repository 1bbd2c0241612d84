#include "zdnn/conv.h"

/* The channels of one pixel that share a strip, from `first` on. */
static void snug_zdnn_sums(float *sums, const snug_zdnn_conv_params *p, const snug_call *call, int32_t row,
                           int32_t column, int32_t first, int32_t count) {
  const snug_axis *y = &p->window.y, *x = &p->window.x;
  const size_t tap_bytes = snug_strip_bytes(p->inputs);
  const uint8_t *cells = snug_column(call->weights, (size_t)(y->size * x->size) * tap_bytes, first);
  for (int32_t ty = 0; ty < y->size; ty++) {
    const int32_t in_y = row % y->out * y->stride - y->pad + ty;
    if (in_y < 0 || in_y >= y->in) continue;
    const float *in = (const void *)snug_row(call, 0, row / y->out * y->in + in_y);
    for (int32_t tx = 0; tx < x->size; tx++) {
      const int32_t in_x = column * x->stride - x->pad + tx;
      if (in_x < 0 || in_x >= x->in) continue;
      snug_add_columns(sums, count, cells + (size_t)(ty * x->size + tx) * tap_bytes,
                       in + (ptrdiff_t)in_x * p->inputs, p->inputs, 1);
    }
  }
}

void snug_zdnn_conv(const snug_zdnn_conv_params *p, const snug_call *call) {
  float *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    for (int32_t column = 0; column < p->window.x.out; column++) {
      for (int32_t first = 0; first < p->outputs; first += SNUG_STICK_CELLS) {
        const int32_t count = p->outputs - first < SNUG_STICK_CELLS ? p->outputs - first : SNUG_STICK_CELLS;
        const uint8_t *bias = snug_column(call->weights + p->bias, SNUG_PAGE_BYTES, first);
        float sums[SNUG_STICK_CELLS] = {0};
        snug_zdnn_sums(sums, p, call, row, column, first, count);
        for (int32_t i = 0; i < count; i++) snug_f32_put(out++, sums[i] + snug_cell(bias + 2 * i), p->range);
      }
    }
  }
}
