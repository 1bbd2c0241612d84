#include "rvv/lookup.h"

void snug_rvv_lookup(const void *input, int8_t *output, int32_t count, const uint8_t *weights) {
  SNUG_FOR_VECTORS(i, n, count) {
    const vuint8m1_t x = __riscv_vle8_v_u8m1((const uint8_t *)input + i, n);
    __riscv_vse8_v_i8m1(output + i, __riscv_vluxei8_v_i8m1((const int8_t *)weights, x, n), n);
  }
}
