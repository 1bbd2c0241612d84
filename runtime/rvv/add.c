#include "rvv/add.h"

void snug_rvv_add(const int8_t *first, const int8_t *second, int8_t *output, int32_t count,
                  const uint8_t *weights) {
  const int32_t a = snug_load_aligned_s32(weights), b = snug_load_aligned_s32(weights + 4);
  const int32_t offset = snug_load_aligned_s32(weights + 8);
  const size_t shift = weights[12];
  const snug_limits limits = {0, (int8_t)weights[16], (int8_t)weights[20]};
  SNUG_FOR_VECTORS(i, n, count) {
    const vint32m4_t x = __riscv_vsext_vf4_i32m4(__riscv_vle8_v_i8m1(first + i, n), n);
    const vint32m4_t y = __riscv_vsext_vf4_i32m4(__riscv_vle8_v_i8m1(second + i, n), n);
    const vint32m4_t sums = __riscv_vmacc_vx_i32m4(__riscv_vmul_vx_i32m4(x, a, n), b, y, n);
    snug_store_saturated(output + i, __riscv_vsra_vx_i32m4(__riscv_vadd_vx_i32m4(sums, offset, n), shift, n),
                         limits, n);
  }
}
