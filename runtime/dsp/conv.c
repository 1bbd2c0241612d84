#include "dsp/conv.h"

/* The input row under row `tap` of a window, or NULL in the padding. */
static inline const int8_t *snug_dsp_tap_row(const snug_call *call, const snug_window *window,
                                             const snug_dsp_place *place, int32_t tap) {
  if (tap < place->y.first || tap >= place->y.end) return NULL;
  return snug_row(call, 0, place->y.origin + tap * window->y.dilation);
}

static void snug_dsp_fill_taps(const void *pixels, int32_t first, int32_t count, uint32_t *panel) {
  const snug_dsp_places *places = pixels;
  const snug_dsp_conv_params *params = (const void *)places->pass.product;
  const snug_window *window = &params->window;
  const int8_t *padding = (const int8_t *)places->call->weights + params->padding_offset;
  const uint32_t width = (uint32_t)window->x.in;
  const int32_t last_x = window->x.in - window->x.size;
  const int inside = places->a.x >= 0 && places->a.x <= last_x && places->b.x >= 0 && places->b.x <= last_x;
  const int same_rows = places->a.y.origin == places->b.y.origin && places->a.y.first == places->b.y.first &&
                        places->a.y.end == places->b.y.end;
  const int32_t row_words = window->x.size * params->tap_words;
  int32_t y = first / row_words;
  for (first -= y * row_words; count; ++y, first = 0) {
    const int8_t *row_a = snug_dsp_tap_row(places->call, window, &places->a, y);
    const int8_t *row_b = same_rows ? row_a : snug_dsp_tap_row(places->call, window, &places->b, y);
    if (params->joins_taps && inside && row_a && row_b) {
      const int32_t words = snug_dsp_min(count, row_words - first);
      panel = snug_dsp_widen(panel, row_a + places->a.x * params->input_channels,
                             row_b + places->b.x * params->input_channels, 0, first, words);
      count -= words;
      continue;
    }
    const int32_t channel = places->group * params->group_channels;
    int32_t x = first / params->tap_words;
    for (first -= x * params->tap_words; count && x < window->x.size; ++x, first = 0) {
      const int32_t x_a = places->a.x + x * window->x.dilation, x_b = places->b.x + x * window->x.dilation;
      const int8_t *a =
          row_a && (uint32_t)x_a < width ? row_a + x_a * params->input_channels + channel : padding;
      const int8_t *b =
          row_b && (uint32_t)x_b < width ? row_b + x_b * params->input_channels + channel : padding;
      const int32_t words = snug_dsp_min(count, params->tap_words - first);
      panel = snug_dsp_widen(panel, a, b, params->overlap, first, words);
      count -= words;
    }
  }
}

void snug_dsp_conv(const snug_dsp_conv_params *params, const snug_call *call) {
  int32_t sums[SNUG_DSP_TOTALS + 2 * SNUG_DSP_BLOCK_CHANNELS];
  snug_dsp_walk(&params->product, &params->window, params->groups, snug_dsp_fill_taps, call, sums);
}
