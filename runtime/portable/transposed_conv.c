#include "portable/transposed_conv.h"

/* Inputs [first, end) reach this output, input i through tap origin - i * stride. */
static snug_taps snug_inputs_reaching(const snug_axis *axis, int32_t index) {
  const int32_t origin = index + axis->pad, last = origin / axis->stride;
  const snug_taps inputs = {origin < axis->size ? 0 : (origin - axis->size) / axis->stride + 1,
                            last < axis->in ? last + 1 : axis->in, origin};
  return inputs;
}

static uint32_t snug_tap_sum(const int8_t *in, const int8_t *weights, int32_t count, int32_t zero_point) {
  uint32_t sum = 0;
  for (int32_t i = 0; i < count; i++) sum += (uint32_t)((in[i] - zero_point) * weights[i]);
  return sum;
}

void snug_transposed_conv(const snug_transposed_conv_params *p, const snug_call *call) {
  const snug_axis *y = &p->window.y, *x = &p->window.x;
  const int32_t depth = p->in_channels;
  const int8_t *filters = (const int8_t *)call->weights + (size_t)p->out_channels * SNUG_CHANNEL_BYTES;
  int8_t *out = call->output;

  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const snug_taps rows = snug_inputs_reaching(y, row % y->out);
    for (int32_t column = 0; column < x->out; column++) {
      const snug_taps columns = snug_inputs_reaching(x, column);
      for (int32_t channel = 0; channel < p->out_channels; channel++) {
        uint32_t sum = 0;
        for (int32_t iy = rows.first; iy < rows.end; iy++) {
          const int8_t *line = snug_row(call, 0, row / y->out * y->in + iy);
          const int8_t *taps = filters + (channel * y->size + rows.origin - iy * y->stride) * x->size * depth;
          for (int32_t ix = columns.first; ix < columns.end; ix++) {
            sum += snug_tap_sum(line + ix * depth, taps + (columns.origin - ix * x->stride) * depth, depth,
                                p->in_zero_point);
          }
        }
        *out++ = snug_finish_channel(call->weights + (size_t)channel * SNUG_CHANNEL_BYTES, sum, p->limits);
      }
    }
  }
}
