#include "rvv/fold.h"

SNUG_TILE_FUNCTION void snug_rvv_fold(const int8_t *input, int32_t *results, ptrdiff_t channels,
                                      int32_t pixels, int sums) {
  SNUG_FOR_VECTORS(channel, n, channels) {
    vint32m4_t folded = __riscv_vle32_v_i32m4(results + channel, n);
    for (ptrdiff_t pixel = 0; pixel < pixels; pixel++) {
      const vint32m4_t x =
          __riscv_vsext_vf4_i32m4(__riscv_vle8_v_i8m1(input + pixel * channels + channel, n), n);
      folded = sums ? __riscv_vadd_vv_i32m4(folded, x, n) : __riscv_vmax_vv_i32m4(folded, x, n);
    }
    __riscv_vse32_v_i32m4(results + channel, folded, n);
  }
}

void snug_rvv_sum(const int8_t *input, int32_t *results, int32_t channels, int32_t pixels) {
  snug_rvv_fold(input, results, channels, pixels, 1);
}

void snug_rvv_maximum(const int8_t *input, int32_t *results, int32_t channels, int32_t pixels) {
  snug_rvv_fold(input, results, channels, pixels, 0);
}
