#include "portable/conv.h"

/* The inputs of one output pixel, within one group. */
typedef struct {
  snug_taps rows, columns;
  int32_t first_channel, depth;
  const int8_t *padding;
} snug_patch;

static void snug_sum_patch(const snug_conv_params *p, const snug_call *call, const snug_patch *patch,
                           const snug_filters *filters) {
  const snug_axis *y = &p->window.y, *x = &p->window.x;
  const int32_t first = patch->columns.first, end = patch->columns.end, depth = patch->depth;
  /* Taps that are neighbours in memory make one long dot product. */
  const int32_t joined = x->dilation == 1 && p->groups == 1 ? end - first : 1;
  for (int32_t ty = 0, at = 0; ty < y->size; ty++, at += x->size * depth) {
    if (ty < patch->rows.first || ty >= patch->rows.end) {
      snug_dot(filters, patch->padding, at, x->size * depth);
      continue;
    }
    const int8_t *line = snug_row(call, 0, patch->rows.origin + ty * y->dilation) + patch->first_channel;
    if (first > 0) snug_dot(filters, patch->padding, at, first * depth);
    for (int32_t tx = first; tx < end; tx += joined) {
      snug_dot(filters, line + (patch->columns.origin + tx * x->dilation) * p->in_channels, at + tx * depth,
               joined * depth);
    }
    if (end < x->size) snug_dot(filters, patch->padding, at + end * depth, (x->size - end) * depth);
  }
}

void snug_conv(const snug_conv_params *p, const snug_call *call) {
  const int32_t group_outputs = p->out_channels / p->groups;
  const int8_t *const weights = (const int8_t *)call->weights + (size_t)p->out_channels * SNUG_CHANNEL_BYTES;
  uint32_t sums[SNUG_CHANNEL_BLOCK];
  memset(sums, 0, sizeof sums);
  snug_patch patch;
  patch.depth = p->in_channels / p->groups;
  snug_filters filters = {sums, weights, 0, p->window.y.size * p->window.x.size * patch.depth};
  patch.padding = weights + (size_t)p->out_channels * (size_t)filters.depth;
  int8_t *out = call->output;

  for (int32_t row = call->first_row; row < call->first_row + call->row_count; row++) {
    patch.rows = snug_row_taps(&p->window, row);
    for (int32_t column = 0; column < p->window.x.out; column++) {
      patch.columns = snug_taps_at(&p->window.x, column);
      for (int32_t channel = 0; channel < p->out_channels; channel += filters.count, out += filters.count) {
        const int32_t group = channel / group_outputs, left = (group + 1) * group_outputs - channel;
        patch.first_channel = group * patch.depth;
        filters.weights = weights + (size_t)channel * (size_t)filters.depth;
        filters.count = left < SNUG_CHANNEL_BLOCK ? left : SNUG_CHANNEL_BLOCK;
        snug_sum_patch(p, call, &patch, &filters);
        snug_finish_channels(out, filters.count, sums, call->weights + (size_t)channel * SNUG_CHANNEL_BYTES,
                             &p->limits);
      }
    }
  }
}
