#include "neon/pool.h"

SNUG_TILE_FUNCTION void snug_neon_pool(const snug_pool_window *window, ptrdiff_t offset, int8_t *output,
                                       int32_t pixels, int averages) {
  const snug_pool_window w = *window;
  const ptrdiff_t line_bytes = (ptrdiff_t)w.columns * w.channels;
  const int8x8_t min = vdup_n_s8((int8_t)w.min), max = vdup_n_s8((int8_t)w.max);
  for (; pixels > 0; pixels--, offset += w.step_bytes, output += w.channels) {
    for (ptrdiff_t next = 0; next < w.channels; next += 8) {
      const ptrdiff_t channel = next + 8 <= w.channels ? next : w.channels - 8;
      int16x8_t sums = vdupq_n_s16(0);
      int8x8_t results = min;
      for (int32_t row = 0; row < w.row_count; row++) {
        const int8_t *in = w.rows[row] + offset + channel;
        for (ptrdiff_t at = 0; at < line_bytes; at += w.channels) {
          if (averages) {
            sums = vaddw_s8(sums, vld1_s8(in + at));
          } else {
            results = vmax_s8(results, vld1_s8(in + at));
          }
        }
      }
      if (averages) {
        const snug_eight wide = snug_widen_eight(sums);
        const int16x8_t means = snug_narrow_eight(vqrdmulhq_n_s32(wide.low, (int32_t)w.reciprocal),
                                                  vqrdmulhq_n_s32(wide.high, (int32_t)w.reciprocal));
        results = vmax_s8(results, vqmovn_s16(means));
      }
      vst1_s8(output + channel, vmin_s8(results, max));
    }
  }
}

void snug_neon_max_pool(const snug_pool_window *window, int32_t offset, int8_t *output, int32_t pixels) {
  snug_neon_pool(window, offset, output, pixels, 0);
}

void snug_neon_average_pool(const snug_pool_window *window, int32_t offset, int8_t *output, int32_t pixels) {
  snug_neon_pool(window, offset, output, pixels, 1);
}
