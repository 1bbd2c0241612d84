#include "portable/depthwise.h"

/* The taps in one line of a window that are not padding. */
typedef struct {
  const int8_t *in, *weights; /* at channel 0 of the first tap */
  int32_t taps, in_step, weight_step, zero_point;
} snug_line;

static void snug_sum_line_4(uint32_t *sums, const snug_line *line, int32_t channel) {
  const int8_t *const in = line->in + channel, *const weights = line->weights + channel;
  const int32_t zero_point = line->zero_point;
  uint32_t s0 = sums[0], s1 = sums[1], s2 = sums[2], s3 = sums[3];
  for (int32_t tap = 0; tap < line->taps; tap++) {
    const int8_t *a = in + tap * line->in_step, *w = weights + tap * line->weight_step;
    s0 += (uint32_t)((a[0] - zero_point) * w[0]);
    s1 += (uint32_t)((a[1] - zero_point) * w[1]);
    s2 += (uint32_t)((a[2] - zero_point) * w[2]);
    s3 += (uint32_t)((a[3] - zero_point) * w[3]);
  }
  sums[0] = s0, sums[1] = s1, sums[2] = s2, sums[3] = s3;
}

/* Each input channel has `copies` outputs. */
static void snug_sum_line(uint32_t *sums, const snug_line *line, int32_t channel, int32_t end,
                          int32_t copies) {
  for (; copies == 1 && end - channel >= 4; channel += 4, sums += 4) snug_sum_line_4(sums, line, channel);
  for (; channel < end; channel++, sums++) {
    const int8_t *const in = line->in + channel / copies, *const weights = line->weights + channel;
    uint32_t sum = *sums;
    for (int32_t tap = 0; tap < line->taps; tap++) {
      sum += (uint32_t)((in[tap * line->in_step] - line->zero_point) * weights[tap * line->weight_step]);
    }
    *sums = sum;
  }
}

void snug_depthwise(const snug_depthwise_params *p, const snug_call *call) {
  const snug_axis *y = &p->window.y, *x = &p->window.x;
  const int32_t channels = p->out_channels, copies = channels / p->in_channels;
  const int8_t *filter = (const int8_t *)call->weights + (size_t)channels * SNUG_CHANNEL_BYTES;
  uint32_t sums[SNUG_CHANNEL_BLOCK];
  memset(sums, 0, sizeof sums);
  snug_line line = {NULL, NULL, 0, x->dilation * p->in_channels, channels, p->in_zero_point};
  int8_t *out = call->output;

  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    const snug_taps rows = snug_row_taps(&p->window, row);
    for (int32_t column = 0; column < x->out; column++, out += channels) {
      const snug_taps columns = snug_taps_at(x, column);
      const int32_t first_pixel = columns.origin + columns.first * x->dilation;
      line.taps = columns.end - columns.first;
      for (int32_t channel = 0; channel < channels; channel += SNUG_CHANNEL_BLOCK) {
        const int32_t end = channels - channel < SNUG_CHANNEL_BLOCK ? channels : channel + SNUG_CHANNEL_BLOCK;
        for (int32_t ty = rows.first; ty < rows.end && line.taps > 0; ty++) {
          line.in = snug_row(call, 0, rows.origin + ty * y->dilation) + first_pixel * p->in_channels;
          line.weights = filter + (ty * x->size + columns.first) * channels;
          snug_sum_line(sums, &line, channel, end, copies);
        }
        snug_finish_channels(out + channel, end - channel, sums,
                             call->weights + (size_t)channel * SNUG_CHANNEL_BYTES, &p->limits);
      }
    }
  }
}
