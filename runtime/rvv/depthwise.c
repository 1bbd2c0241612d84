#include "rvv/depthwise.h"

/* The inputs of `n` channels. Unless `copies` is 1, `sources` has the place of each. */
SNUG_TILE_FUNCTION vint16m2_t snug_load_inputs(const int8_t *in, int32_t copies, vuint32m4_t sources,
                                               size_t n) {
  return copies == 1 ? snug_load_widened(in, n)
                     : __riscv_vsext_vf2_i16m2(__riscv_vluxei32_v_i8m1(in, sources, n), n);
}

SNUG_TILE_FUNCTION void snug_rvv_filter(const snug_patches *patches, ptrdiff_t channel, ptrdiff_t pixel,
                                        int8_t *out, int pixels, int32_t copies, size_t n) {
  const ptrdiff_t step = patches->step_bytes, channels = patches->channels,
                  offset = pixel * step + (copies == 1 ? channel : 0);
  const vuint32m4_t lanes = __riscv_vadd_vx_u32m4(__riscv_vid_v_u32m4(n), (uint32_t)channel, n);
  const vuint32m4_t sources = __riscv_vdivu_vx_u32m4(lanes, (uint32_t)copies, n);
  const snug_channel_arrays arrays = snug_arrays_from(patches, channel);
  const int8_t *const weights = snug_filters_of(patches) + channel;
  vint32m4_t a = snug_load_words(arrays.biases, n), b = a, c = a, d = a;
  for (ptrdiff_t tap = 0; tap < patches->run_count; tap++) {
    const int8_t *in = patches->runs[tap] + offset;
    const vint16m2_t factors = snug_load_widened(weights + tap * channels, n);
    a = __riscv_vwmacc_vv_i32m4(a, snug_load_inputs(in, copies, sources, n), factors, n);
    if (pixels == 1) continue;
    b = __riscv_vwmacc_vv_i32m4(b, snug_load_inputs(in + step, copies, sources, n), factors, n);
    c = __riscv_vwmacc_vv_i32m4(c, snug_load_inputs(in + 2 * step, copies, sources, n), factors, n);
    d = __riscv_vwmacc_vv_i32m4(d, snug_load_inputs(in + 3 * step, copies, sources, n), factors, n);
  }
  snug_finish_vectors(patches, arrays, out + pixel * patches->out_step_bytes + channel, pixels, a, b, c, d,
                      n);
}

SNUG_TILE_FUNCTION void snug_rvv_filter_all(const snug_patches *patches, int8_t *out, int32_t pixels,
                                            int32_t copies) {
  SNUG_FOR_VECTORS(channel, n, patches->channels) {
    ptrdiff_t pixel = 0;
    for (; pixel + 4 <= pixels; pixel += 4)
      snug_rvv_filter(patches, (ptrdiff_t)channel, pixel, out, 4, copies, n);
    for (; pixel < pixels; pixel++) snug_rvv_filter(patches, (ptrdiff_t)channel, pixel, out, 1, copies, n);
  }
}

void snug_rvv_depthwise(const snug_patches *patches, int8_t *out, int32_t pixels) {
  if (patches->channels == patches->run_bytes) {
    snug_rvv_filter_all(patches, out, pixels, 1);
  } else {
    snug_rvv_filter_all(patches, out, pixels, patches->channels / patches->run_bytes);
  }
}
