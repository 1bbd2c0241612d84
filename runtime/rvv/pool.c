#include "rvv/pool.h"

SNUG_TILE_FUNCTION void snug_rvv_pool(const snug_pool_window *window, ptrdiff_t offset, int8_t *output,
                                      int32_t pixels, int averages) {
  const snug_pool_window w = *window;
  const ptrdiff_t line_bytes = (ptrdiff_t)w.columns * w.channels;
  const snug_limits limits = {0, (int8_t)w.min, (int8_t)w.max};
  for (; pixels > 0; pixels--, offset += w.step_bytes, output += w.channels) {
    SNUG_FOR_VECTORS(channel, n, w.channels) {
      vint16m2_t sums = __riscv_vmv_v_x_i16m2(0, n);
      vint8m1_t maxima = __riscv_vmv_v_x_i8m1((int8_t)w.min, n);
      for (int32_t row = 0; row < w.row_count; row++) {
        const int8_t *in = w.rows[row] + offset + channel;
        for (ptrdiff_t at = 0; at < line_bytes; at += w.channels) {
          if (averages) {
            sums = __riscv_vwadd_wv_i16m2(sums, __riscv_vle8_v_i8m1(in + at, n), n);
          } else {
            maxima = __riscv_vmax_vv_i8m1(maxima, __riscv_vle8_v_i8m1(in + at, n), n);
          }
        }
      }
      if (averages) {
        const vint32m4_t wide = __riscv_vsext_vf2_i32m4(sums, n);
        snug_store_saturated(output + channel,
                             __riscv_vsmul_vx_i32m4(wide, (int32_t)w.reciprocal, __RISCV_VXRM_RNU, n), limits,
                             n);
      } else {
        __riscv_vse8_v_i8m1(output + channel, __riscv_vmin_vx_i8m1(maxima, (int8_t)w.max, n), n);
      }
    }
  }
}

void snug_rvv_max_pool(const snug_pool_window *window, int32_t offset, int8_t *output, int32_t pixels) {
  snug_rvv_pool(window, offset, output, pixels, 0);
}

void snug_rvv_average_pool(const snug_pool_window *window, int32_t offset, int8_t *output, int32_t pixels) {
  snug_rvv_pool(window, offset, output, pixels, 1);
}
