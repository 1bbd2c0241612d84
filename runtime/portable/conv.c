#include "portable/conv.h"

/* Output channels are summed this many at a time, so that each row is looked up once for them all. */
enum { SNUG_CONV_BLOCK = 16 };

void snug_conv(const snug_conv_params *p, const snug_call *call) {
  const snug_axis *y = &p->window.y, *x = &p->window.x;
  const int32_t depth = p->in_channels / p->groups, group_outputs = p->out_channels / p->groups;
  const size_t filter_bytes = (size_t)y->size * x->size * depth;
  const int8_t *filters = (const int8_t *)call->weights + (size_t)p->out_channels * SNUG_CHANNEL_BYTES;
  int8_t *out = call->output;

  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const snug_taps rows = snug_row_taps(&p->window, row);
    for (int32_t column = 0; column < x->out; column++) {
      const snug_taps columns = snug_taps_at(x, column);
      /* Taps that are neighbours in memory make one long dot product. */
      const int32_t joined = x->dilation == 1 && p->groups == 1 ? columns.end - columns.first : 1;
      for (int32_t channel = 0, count; channel < p->out_channels; channel += count) {
        const int32_t group = channel / group_outputs;
        uint32_t sums[SNUG_CONV_BLOCK] = {0};
        count = (group + 1) * group_outputs - channel;
        if (count > SNUG_CONV_BLOCK) count = SNUG_CONV_BLOCK;
        for (int32_t ty = rows.first; ty < rows.end; ty++) {
          const int8_t *line = snug_row(call, 0, rows.origin + ty * y->dilation) + group * depth;
          for (int32_t tx = columns.first; tx < columns.end; tx += joined) {
            const int8_t *in = line + (columns.origin + tx * x->dilation) * p->in_channels;
            const int8_t *taps = filters + channel * filter_bytes + (ty * x->size + tx) * depth;
            for (int32_t i = 0; i < count; i++) {
              sums[i] += snug_dot(in, taps + i * filter_bytes, joined * depth, p->in_zero_point);
            }
          }
        }
        const uint8_t *records = call->weights + (size_t)channel * SNUG_CHANNEL_BYTES;
        for (int32_t i = 0; i < count; i++, records += SNUG_CHANNEL_BYTES) {
          *out++ = snug_finish_channel(records, sums[i], p->limits);
        }
      }
    }
  }
}
