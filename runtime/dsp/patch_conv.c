#include "dsp/patch_conv.h"

/* For runs too short to pay for a call of memcpy. */
static inline void snug_dsp_copy(int8_t *restrict to, const int8_t *from, int32_t bytes) {
  if (bytes < 4) {
    to[0] = from[0];
    to[bytes >> 1] = from[bytes >> 1];
    to[bytes - 1] = from[bytes - 1];
    return;
  }
  for (int32_t at = bytes - 4; at > 0; at -= 4) memcpy(to + at, from + at, 4);
  memcpy(to, from, 4);
}

/* Returns the rows [first, end) of a window as one run: in place if they are one, or else in `patch`. */
static const int8_t *snug_dsp_gather(const snug_dsp_places *places, const snug_dsp_place *place,
                                     int32_t first, int32_t end, int8_t *restrict patch) {
  const snug_dsp_patch_conv_params *params = places->params;
  const snug_window *window = &params->window;
  const snug_call *call = places->call;
  const int32_t channels = params->input_channels, row_bytes = window->x.size * channels;
  int8_t *to = patch;
  if (first >= place->y.first && end <= place->y.end && window->x.dilation == 1 && place->x >= 0 &&
      place->x + window->x.size <= window->x.in) {
    const int32_t rows = end - first, offset = place->x * channels, dilation = window->y.dilation;
    int32_t row = place->y.origin + first * dilation;
    if (params->spans_rows && rows * row_bytes >= 4 && snug_adjacent_rows(call, 0, row, rows) == rows) {
      return snug_row(call, 0, row);
    }
    for (int32_t left = rows; left; --left, row += dilation, to += row_bytes) {
      snug_dsp_copy(to, snug_row(call, 0, row) + offset, row_bytes);
    }
    return patch;
  }
  memset(patch, params->zero_point, (size_t)((end - first) * row_bytes));
  const snug_taps x = snug_taps_at(&window->x, (place->x + window->x.pad) / window->x.stride);
  for (int32_t y = first; y < end; ++y, to += row_bytes) {
    const int8_t *row = snug_dsp_tap_row(call, window, place, y);
    if (!row) continue;
    const int32_t run_taps = window->x.dilation == 1 ? x.end - x.first : 1;
    for (int32_t tap = x.first; tap < x.end; tap += run_taps) {
      snug_dsp_copy(to + tap * channels, row + (place->x + tap * window->x.dilation) * channels,
                    run_taps * channels);
    }
  }
  return patch;
}

/* A patch for the first pixel waits in the last quarter of the panel that it is about to fill, which
 * widening reaches only after reading it. That of the second pixel waits just beyond. */
static inline void snug_dsp_fill_patches(const void *pixels, int32_t first, int32_t count, uint32_t *panel) {
  const snug_dsp_places *places = pixels;
  const snug_dsp_patch_conv_params *params = places->params;
  for (int32_t y = first / params->patch_words * params->patch_rows; count; y += params->patch_rows) {
    const int32_t end = snug_dsp_min(y + params->patch_rows, params->window.y.size);
    const int32_t bytes = (end - y) * params->window.x.size * params->input_channels,
                  words = (bytes + 3) >> 2;
    const int8_t *a = snug_dsp_gather(places, &places->a, y, end, (int8_t *)(panel + 3 * words));
    const int8_t *b = snug_dsp_gather(places, &places->b, y, end, (int8_t *)(panel + 4 * words));
    panel = snug_dsp_widen(panel, a, b, -bytes & 3, 0, words);
    count -= words;
  }
}

void snug_dsp_patch_conv(const snug_dsp_patch_conv_params *params, const snug_call *call) {
  snug_dsp_walk(&params->product, &params->window, 1, snug_dsp_fill_patches, params, call);
}
