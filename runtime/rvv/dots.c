#include "rvv/dots.h"

void snug_rvv_dots(uint32_t *sums, int32_t outputs, const int8_t *input, int32_t count, const int8_t *filters,
                   ptrdiff_t filter_bytes) {
  const vint32m1_t zero = __riscv_vmv_s_x_i32m1(0, 1);
  for (size_t at = 0, n; at < (size_t)count; at += n) {
    n = __riscv_vsetvl_e8m4((size_t)count - at);
    const vint8m4_t x = __riscv_vle8_v_i8m4(input + at, n);
    for (ptrdiff_t i = 0; i < outputs; i++) {
      const vint16m8_t products =
          __riscv_vwmul_vv_i16m8(x, __riscv_vle8_v_i8m4(filters + i * filter_bytes + at, n), n);
      sums[i] += (uint32_t)__riscv_vmv_x_s_i32m1_i32(__riscv_vwredsum_vs_i16m8_i32m1(products, zero, n));
    }
  }
}
