#include "dsp/small_conv.h"

/* Gathers two windows that lie wholly in the image. */
static inline void snug_dsp_gather_inner(int8_t *a, int8_t *b, const int8_t *const *rows, int32_t row_count,
                                         int32_t row_bytes, int32_t offset_a, int32_t offset_b) {
  const int8_t *const *const end = rows + row_count;
  do {
    const int8_t *const from_a = *rows + offset_a, *const from_b = *rows + offset_b;
    if (row_bytes < 4) {
      snug_dsp_copy(a, from_a, row_bytes);
      snug_dsp_copy(b, from_b, row_bytes);
    } else {
      for (int32_t at = row_bytes - 4; at > 0; at -= 4) {
        memcpy(a + at, from_a + at, 4);
        memcpy(b + at, from_b + at, 4);
      }
      memcpy(a, from_a, 4);
      memcpy(b, from_b, 4);
    }
    a += row_bytes, b += row_bytes;
  } while (++rows != end);
}

/* Gathers what lies in the image of a window that starts at `x`. */
static void snug_dsp_gather_outer(const snug_dsp_small_conv_params *params, int8_t *patch,
                                  const int8_t *const *rows, int32_t row_count, int32_t x) {
  const int32_t channels = params->input_channels, row_bytes = params->window.x.size * channels;
  const int32_t first = x < 0 ? 0 : x, end = snug_dsp_min(x + params->window.x.size, params->window.x.in);
  if (first >= end) return;
  patch += (first - x) * channels;
  for (int32_t row = 0; row < row_count; ++row) {
    snug_dsp_copy(patch + row * row_bytes, rows[row] + first * channels, (end - first) * channels);
  }
}

void snug_dsp_small_conv(const snug_dsp_small_conv_params *params, const snug_call *call) {
  const snug_dsp_product *product = &params->product;
  const snug_window *window = &params->window;
  const snug_dsp_pass pass = {call->scratch, product->words, product->pixel_bytes, NULL, 0};
  const int32_t channels = params->input_channels, row_bytes = window->x.size * channels;
  const int32_t overlap = -(window->y.size * row_bytes) & 3, last_x = window->x.in - window->x.size;
  int8_t *const a = snug_dsp_patch(pass.panel, pass.words, 0);
  int8_t *const b = snug_dsp_patch(pass.panel, pass.words, 1);
  int8_t *output = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; ++row) {
    const snug_taps y = snug_row_taps(window, row);
    const int32_t row_count = y.end - y.first;
    const int8_t *rows[SNUG_DSP_MOST_SMALL_ROWS];
    for (int32_t tap = y.first; tap < y.end; ++tap) {
      rows[tap - y.first] = snug_row(call, 0, y.origin + tap * window->y.dilation);
    }
    for (int32_t left = window->x.out, x = -window->x.pad; left > 0; left -= 2, x += 2 * window->x.stride) {
      const int32_t next_x = x + window->x.stride;
      if (row_count == window->y.size && x >= 0 && next_x <= last_x) {
        snug_dsp_gather_inner(a, b, rows, row_count, row_bytes, x * channels, next_x * channels);
      } else {
        memset(a, params->zero_point, 8 * (size_t)pass.words);
        snug_dsp_gather_outer(params, a + y.first * row_bytes, rows, row_count, x);
        if (left > 1) snug_dsp_gather_outer(params, b + y.first * row_bytes, rows, row_count, next_x);
      }
      snug_dsp_widen(pass.panel, a, b, overlap, 0, pass.words);
      (left > 1 ? product->pair : product->single).last(&pass, call->weights, output, product->channels);
      output += snug_dsp_min(left, 2) * pass.pixel_bytes;
    }
  }
}
