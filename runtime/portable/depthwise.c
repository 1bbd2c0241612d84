#include "portable/depthwise.h"

enum { SNUG_DEPTHWISE_BLOCK = 32 };

void snug_depthwise(const snug_depthwise_params *p, const snug_call *call) {
  const snug_axis *y = &p->window.y, *x = &p->window.x;
  const int32_t copies = p->out_channels / p->in_channels, zero_point = p->in_zero_point;
  const int8_t *filter = (const int8_t *)call->weights + (size_t)p->out_channels * SNUG_CHANNEL_BYTES;
  int8_t *out = call->output;

  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const snug_taps rows = snug_row_taps(&p->window, row);
    for (int32_t column = 0; column < x->out; column++) {
      const snug_taps columns = snug_taps_at(x, column);
      for (int32_t channel = 0; channel < p->out_channels; channel += SNUG_DEPTHWISE_BLOCK) {
        const int32_t left = p->out_channels - channel;
        const int32_t count = left < SNUG_DEPTHWISE_BLOCK ? left : SNUG_DEPTHWISE_BLOCK;
        uint32_t sums[SNUG_DEPTHWISE_BLOCK] = {0};
        for (int32_t ty = rows.first; ty < rows.end; ty++) {
          const int8_t *line = snug_row(call, 0, rows.origin + ty * y->dilation);
          for (int32_t tx = columns.first; tx < columns.end; tx++) {
            const int8_t *in = line + (columns.origin + tx * x->dilation) * p->in_channels;
            const int8_t *taps = filter + (ty * x->size + tx) * p->out_channels + channel;
            if (copies == 1) {
              for (int32_t i = 0; i < count; i++)
                sums[i] += (uint32_t)((in[channel + i] - zero_point) * taps[i]);
            } else {
              for (int32_t i = 0; i < count; i++) {
                sums[i] += (uint32_t)((in[(channel + i) / copies] - zero_point) * taps[i]);
              }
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
