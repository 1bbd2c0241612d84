#include "rvv/conv.h"

enum { SNUG_RVV_BLOCK = 64 };

#define SNUG_RVV_STEP(k)                                            \
  do {                                                              \
    const vint16m2_t factors = snug_load_widened(weights + at, n);  \
    at += width;                                                    \
    a = __riscv_vwmacc_vx_i32m4(a, in[k], factors, n);              \
    if (pixels == 1) break;                                         \
    b = __riscv_vwmacc_vx_i32m4(b, (in + step)[k], factors, n);     \
    c = __riscv_vwmacc_vx_i32m4(c, (in + 2 * step)[k], factors, n); \
    d = __riscv_vwmacc_vx_i32m4(d, (in + 3 * step)[k], factors, n); \
  } while (0)

SNUG_TILE_FUNCTION void snug_rvv_tile(const snug_patches *patches, snug_channel_arrays arrays,
                                      const int8_t *weights, ptrdiff_t width, ptrdiff_t offset, int8_t *out,
                                      int pixels, size_t n) {
  const ptrdiff_t step = patches->step_bytes, bytes = patches->run_bytes;
  vint32m4_t a = snug_load_words(arrays.biases, n), b = a, c = a, d = a;
  ptrdiff_t at = 0;
  for (int32_t run = 0; run < patches->run_count; run++) {
    const int8_t *in = patches->runs[run] + offset, *const end = in + bytes;
    for (const int8_t *last = in + (bytes & -4); in != last; in += 4) {
      SNUG_RVV_STEP(0);
      SNUG_RVV_STEP(1);
      SNUG_RVV_STEP(2);
      SNUG_RVV_STEP(3);
    }
    for (; in != end; in++) SNUG_RVV_STEP(0);
  }
  snug_finish_vectors(patches, arrays, out, pixels, a, b, c, d, n);
}

void snug_rvv_conv(const snug_patches *patches, int8_t *out, int32_t pixels) {
  const ptrdiff_t depth = (ptrdiff_t)patches->run_count * patches->run_bytes;
  const ptrdiff_t step = patches->step_bytes, out_step = patches->out_step_bytes;
  for (ptrdiff_t first = 0; first < patches->channels; first += SNUG_RVV_BLOCK) {
    const ptrdiff_t width =
        patches->channels - first < SNUG_RVV_BLOCK ? patches->channels - first : SNUG_RVV_BLOCK;
    SNUG_FOR_VECTORS(lane, n, width) {
      const ptrdiff_t channel = first + (ptrdiff_t)lane;
      const snug_channel_arrays arrays = snug_arrays_from(patches, channel);
      const int8_t *weights = snug_filters_of(patches) + first * depth + lane;
      ptrdiff_t pixel = 0;
      for (; pixel + 4 <= pixels; pixel += 4)
        snug_rvv_tile(patches, arrays, weights, width, pixel * step, out + pixel * out_step + channel, 4, n);
      for (; pixel < pixels; pixel++)
        snug_rvv_tile(patches, arrays, weights, width, pixel * step, out + pixel * out_step + channel, 1, n);
    }
  }
}
