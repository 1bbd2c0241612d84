#include "rvv/depthwise.h"

SNUG_TILE_FUNCTION void snug_rvv_filter(const snug_patches *patches, ptrdiff_t channel, ptrdiff_t pixel,
                                        int8_t *out, int pixels, size_t n) {
  const ptrdiff_t step = patches->step_bytes, channels = patches->channels, offset = pixel * step + channel;
  const snug_channel_arrays arrays = snug_arrays_from(patches, channel);
  const int8_t *const weights = snug_filters_of(patches) + channel;
  vint32m4_t a = snug_load_words(arrays.biases, n), b = a, c = a, d = a;
  for (ptrdiff_t tap = 0; tap < patches->run_count; tap++) {
    const int8_t *in = patches->runs[tap] + offset;
    const vint16m2_t factors = snug_load_widened(weights + tap * channels, n);
    a = __riscv_vwmacc_vv_i32m4(a, snug_load_widened(in, n), factors, n);
    if (pixels == 1) continue;
    b = __riscv_vwmacc_vv_i32m4(b, snug_load_widened(in + step, n), factors, n);
    c = __riscv_vwmacc_vv_i32m4(c, snug_load_widened(in + 2 * step, n), factors, n);
    d = __riscv_vwmacc_vv_i32m4(d, snug_load_widened(in + 3 * step, n), factors, n);
  }
  snug_finish_vectors(patches, arrays, out + pixel * patches->out_step_bytes + channel, pixels, a, b, c, d,
                      n);
}

void snug_rvv_depthwise(const snug_patches *patches, int8_t *out, int32_t pixels) {
  SNUG_FOR_VECTORS(channel, n, patches->channels) {
    ptrdiff_t pixel = 0;
    for (; pixel + 4 <= pixels; pixel += 4) snug_rvv_filter(patches, (ptrdiff_t)channel, pixel, out, 4, n);
    for (; pixel < pixels; pixel++) snug_rvv_filter(patches, (ptrdiff_t)channel, pixel, out, 1, n);
  }
}
