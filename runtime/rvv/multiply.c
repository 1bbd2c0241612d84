#include "rvv/multiply.h"

void snug_rvv_multiply(const int8_t *first, const int8_t *second, int8_t *output, int32_t count,
                       const uint8_t *weights) {
  const int8_t a_zero = (int8_t)weights[0], b_zero = (int8_t)weights[4];
  const snug_narrowing to = snug_load_narrowing(weights + 8);
  SNUG_FOR_VECTORS(i, n, count) {
    const vint16m2_t a = __riscv_vwsub_vx_i16m2(__riscv_vle8_v_i8m1(first + i, n), a_zero, n);
    const vint16m2_t b = __riscv_vwsub_vx_i16m2(__riscv_vle8_v_i8m1(second + i, n), b_zero, n);
    const vint32m4_t values =
        snug_rescale_vector(__riscv_vwmul_vv_i32m4(a, b, n), __riscv_vmv_v_x_i32m4(to.multiplier.fraction, n),
                            __riscv_vmv_v_x_i32m4(to.multiplier.exponent, n), 0, n);
    snug_store_saturated(output + i, values, to.limits, n);
  }
}
