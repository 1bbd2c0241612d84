#include "zdnn/conv.h"

/* The input index that a tap of an output index reads, or -1. */
static int32_t snug_zdnn_source(const snug_axis *axis, int32_t index, int32_t tap, int32_t transposed) {
  int32_t source = index * axis->stride - axis->pad + tap * axis->dilation;
  if (transposed) {
    const int32_t reach = index + axis->pad - tap * axis->dilation;
    source = reach % axis->stride == 0 ? reach / axis->stride : -1;
  }
  return source >= 0 && source < axis->in ? source : -1;
}

/* Channels of one pixel, from `first` on, that share a group and a strip. */
static void snug_zdnn_sums(float *sums, const snug_zdnn_conv_params *p, const snug_call *call, int32_t row,
                           int32_t column, int32_t first, int32_t count) {
  const snug_axis *y = &p->window.y, *x = &p->window.x;
  const size_t tap_bytes = snug_strip_bytes(p->group_inputs);
  const uint8_t *cells = snug_column(call->weights, (size_t)(y->size * x->size) * tap_bytes, first);
  for (int32_t ty = 0; ty < y->size; ty++) {
    const int32_t in_y = snug_zdnn_source(y, row % y->out, ty, p->transposed);
    if (in_y < 0) continue;
    const float *in = (const void *)snug_row(call, 0, row / y->out * y->in + in_y);
    for (int32_t tx = 0; tx < x->size; tx++) {
      const int32_t in_x = snug_zdnn_source(x, column, tx, p->transposed);
      if (in_x < 0) continue;
      snug_add_columns(sums, count, cells + (size_t)(ty * x->size + tx) * tap_bytes,
                       in + (ptrdiff_t)(in_x * p->groups + first / p->group_outputs) * p->group_inputs,
                       p->group_inputs, 1);
    }
  }
}

void snug_zdnn_conv(const snug_zdnn_conv_params *p, const snug_call *call) {
  float *out = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    for (int32_t column = 0; column < p->window.x.out; column++) {
      for (int32_t first = 0, count; first < p->groups * p->group_outputs; first += count) {
        const int32_t in_group = p->group_outputs - first % p->group_outputs;
        const uint8_t *bias = snug_column(call->weights + p->bias, SNUG_PAGE_BYTES, first);
        float sums[SNUG_STICK_CELLS] = {0};
        count = SNUG_STICK_CELLS - first % SNUG_STICK_CELLS;
        if (count > in_group) count = in_group;
        snug_zdnn_sums(sums, p, call, row, column, first, count);
        for (int32_t i = 0; i < count; i++)
          snug_f32_put(out++, sums[i] + (p->bias ? snug_cell(bias + 2 * i) : 0), p->range);
      }
    }
  }
}
