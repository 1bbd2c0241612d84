#include "dsp/patch_conv.h"

/* Returns the rows [first, end) of a window as one run: in place if they are one, or else in `patch`. */
static const int8_t *snug_dsp_gather(const snug_dsp_places *places, const snug_dsp_place *place,
                                     int32_t first, int32_t end, int8_t *restrict patch) {
  const snug_dsp_patch_conv_params *params = (const void *)places->pass.product;
  const snug_axis *x = &params->window.x;
  const snug_call *call = places->call;
  const int32_t channels = params->input_channels, row_bytes = x->size * channels;
  const int32_t row_step = params->window.y.dilation;
  int32_t row = place->y.origin + first * row_step;
  int8_t *to = patch;
  if (first >= place->y.first && end <= place->y.end && x->dilation == 1 && place->x >= 0 &&
      place->x + x->size <= x->in) {
    const int32_t rows = end - first, offset = place->x * channels;
    if (params->spans_rows && rows * row_bytes >= 4 && snug_adjacent_rows(call, 0, row, rows) == rows) {
      return snug_row(call, 0, row);
    }
    for (int32_t left = rows; left; --left, row += row_step, to += row_bytes) {
      snug_dsp_copy(to, snug_row(call, 0, row) + offset, row_bytes);
    }
    return patch;
  }
  memset(patch, params->zero_point, (size_t)((end - first) * row_bytes));
  for (int32_t y = first; y < end; ++y, row += row_step, to += row_bytes) {
    if (y < place->y.first || y >= place->y.end) continue;
    const int8_t *from = snug_row(call, 0, row);
    for (int32_t tap = 0, at = place->x; tap < x->size; ++tap, at += x->dilation) {
      if (at >= 0 && at < x->in) snug_dsp_copy(to + tap * channels, from + at * channels, channels);
    }
  }
  return patch;
}

static inline void snug_dsp_fill_patches(const void *pixels, int32_t first, int32_t count, uint32_t *panel) {
  const snug_dsp_places *places = pixels;
  const snug_dsp_patch_conv_params *params = (const void *)places->pass.product;
  for (int32_t y = first / params->patch_words * params->patch_rows; count; y += params->patch_rows) {
    const int32_t end = snug_dsp_min(y + params->patch_rows, params->window.y.size);
    const int32_t bytes = (end - y) * params->window.x.size * params->input_channels;
    const int32_t words = (bytes + 3) >> 2;
    const int8_t *a = snug_dsp_gather(places, &places->a, y, end, snug_dsp_patch(panel, words, 0));
    const int8_t *b = a;
    if (places->paired) b = snug_dsp_gather(places, &places->b, y, end, snug_dsp_patch(panel, words, 1));
    panel = snug_dsp_widen(panel, a, b, -bytes & 3, 0, words);
    count -= words;
  }
}

void snug_dsp_patch_conv(const snug_dsp_patch_conv_params *params, const snug_call *call) {
  int32_t sums[SNUG_DSP_TOTALS + 2 * SNUG_DSP_PATCH_BLOCK_CHANNELS];
  snug_dsp_walk(&params->product, &params->window, 1, snug_dsp_fill_patches, call, sums);
}
