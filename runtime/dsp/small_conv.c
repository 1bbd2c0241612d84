#include "dsp/small_conv.h"

/* For pixels whose windows reach into the padding. A row of it is NULL. */
static void snug_dsp_widen_outer(const snug_dsp_small_conv_params *params, uint32_t *panel,
                                 const int8_t *const *rows, int32_t x, int32_t pixels) {
  const snug_window *window = &params->window;
  const int32_t channels = params->input_channels, row_bytes = window->x.size * channels;
  uint32_t words[2 * SNUG_DSP_MOST_SMALL_BYTES / 4];
  for (int32_t at = 0; at < 2 * SNUG_DSP_MOST_SMALL_BYTES / 4; ++at) {
    words[at] = (uint8_t)params->zero_point * 0x01010101u;
  }
  int8_t *patch = (int8_t *)words;
  const int8_t *patch_rows[SNUG_DSP_MOST_SMALL_ROWS];
  for (int32_t y = 0; y < window->y.size; ++y) patch_rows[y] = patch + y * row_bytes;
  for (; pixels; --pixels, x += window->x.stride, patch += SNUG_DSP_MOST_SMALL_BYTES) {
    const int32_t first = x < 0 ? 0 : x, end = snug_dsp_min(x + window->x.size, window->x.in);
    for (int32_t y = 0; y < window->y.size && first < end; ++y) {
      if (!rows[y]) continue;
      snug_dsp_copy(patch + y * row_bytes + (first - x) * channels, rows[y] + first * channels,
                    (end - first) * channels);
    }
  }
  params->widen(panel, patch_rows, 0, SNUG_DSP_MOST_SMALL_BYTES);
}

void snug_dsp_small_conv(const snug_dsp_small_conv_params *params, const snug_call *call) {
  const snug_dsp_product *product = &params->product;
  const snug_window *window = &params->window;
  const snug_dsp_pass pass = snug_dsp_whole_pass(product, call->scratch, NULL);
  const int32_t channels = params->input_channels, stride = window->x.stride;
  int8_t *output = call->output;
  for (int32_t row = call->first_row; row < call->first_row + call->row_count; ++row) {
    const snug_taps y = snug_row_taps(window, row);
    const int8_t *rows[SNUG_DSP_MOST_SMALL_ROWS];
    for (int32_t tap = 0; tap < window->y.size; ++tap) {
      rows[tap] =
          tap < y.first || tap >= y.end ? NULL : snug_row(call, 0, y.origin + tap * window->y.dilation);
    }
    const int32_t last_x = y.end - y.first == window->y.size ? window->x.in - window->x.size : -1;
    for (int32_t left = window->x.out, x = -window->x.pad; left > 0; left -= 2, x += 2 * stride) {
      const int32_t pixels = snug_dsp_min(left, 2), next_x = x + (pixels - 1) * stride;
      if (x >= 0 && next_x <= last_x) {
        params->widen(pass.panel, rows, x * channels, next_x * channels);
      } else {
        snug_dsp_widen_outer(params, pass.panel, rows, x, pixels);
      }
      (pixels == 2 ? product->pair : product->single).last(&pass, call->weights, output, product->channels);
      output += pixels * pass.pixel_bytes;
    }
  }
}
