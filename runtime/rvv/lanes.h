/* RISC-V vectors of any length, with the instructions of Zve32x. The sums of `n` channels take four
 * registers. */
#pragma once

#include "common/channels.h"
#include "linear/tuning.h"

#if !defined(__riscv_vector) || !defined(__riscv_v_intrinsic) || __riscv_v_intrinsic < 12000
#error "this model needs RISC-V vectors, as in -march=rv32imc_zve32x_zvl128b, and Clang 17, GCC 14 or later"
#endif
#include <riscv_vector.h>

/* SNUG_FOR_VECTORS(i, n, count) heads a loop over [0, count), in pieces of `n` lanes from `i` on. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define SNUG_FOR_VECTORS(i, n, count) \
  for (size_t i = 0, n; i < (size_t)(count) && (n = __riscv_vsetvl_e32m4((size_t)(count)-i), 1); i += n)
/* NOLINTEND(bugprone-macro-parentheses) */

SNUG_TILE_FUNCTION vint32m4_t snug_load_words(const uint8_t *words, size_t n) {
  return __riscv_vle32_v_i32m4((const int32_t *)(const void *)words, n);
}

SNUG_TILE_FUNCTION vint16m2_t snug_load_widened(const int8_t *bytes, size_t n) {
  return __riscv_vsext_vf2_i16m2(__riscv_vle8_v_i8m1(bytes, n), n);
}

/* snug_rescale(). A rounding shift sends ties upward, so a negative value first loses 1. */
SNUG_TILE_FUNCTION vint32m4_t snug_rescale_vector(vint32m4_t sums, vint32m4_t fractions, vint32m4_t exponents,
                                                  int is_simple, size_t n) {
  if (!is_simple) {
    sums = __riscv_vsll_vv_i32m4(
        sums, __riscv_vreinterpret_v_i32m4_u32m4(__riscv_vmax_vx_i32m4(exponents, 0, n)), n);
    exponents = __riscv_vmin_vx_i32m4(exponents, 0, n);
  }
  sums = __riscv_vsmul_vv_i32m4(sums, fractions, __RISCV_VXRM_RNU, n);
  if (!is_simple)
    sums = __riscv_vadd_vv_i32m4(sums,
                                 __riscv_vsra_vx_i32m4(__riscv_vand_vv_i32m4(sums, exponents, n), 31, n), n);
  const vuint32m4_t shifts = __riscv_vreinterpret_v_i32m4_u32m4(__riscv_vneg_v_i32m4(exponents, n));
  return __riscv_vssra_vv_i32m4(sums, shifts, __RISCV_VXRM_RNU, n);
}

/* snug_saturate(), and a store. */
SNUG_TILE_FUNCTION void snug_store_saturated(int8_t *out, vint32m4_t values, snug_limits limits, size_t n) {
  vint16m2_t halves = __riscv_vnclip_wx_i16m2(values, 0, __RISCV_VXRM_RNU, n);
  halves = __riscv_vsadd_vx_i16m2(halves, limits.zero_point, n);
  halves = __riscv_vmin_vx_i16m2(__riscv_vmax_vx_i16m2(halves, limits.min, n), limits.max, n);
  __riscv_vse8_v_i8m1(out, __riscv_vncvt_x_x_w_i8m1(halves, n), n);
}

/* Four pixels make a tile. Only the first counts where `pixels`, a constant, is 1. */
SNUG_TILE_FUNCTION void snug_finish_vectors(const snug_patches *patches, snug_channel_arrays at, int8_t *out,
                                            int pixels, vint32m4_t a, vint32m4_t b, vint32m4_t c,
                                            vint32m4_t d, size_t n) {
  const ptrdiff_t step = patches->out_step_bytes;
  const snug_limits limits = patches->limits;
  const vint32m4_t fractions = snug_load_words(at.fractions, n);
  const vint32m4_t exponents = __riscv_vsext_vf4_i32m4(__riscv_vle8_v_i8m1(at.exponents, n), n);
  const int is_simple = patches->is_simple;
  snug_store_saturated(out, snug_rescale_vector(a, fractions, exponents, is_simple, n), limits, n);
  if (pixels == 1) return;
  snug_store_saturated(out + step, snug_rescale_vector(b, fractions, exponents, is_simple, n), limits, n);
  snug_store_saturated(out + 2 * step, snug_rescale_vector(c, fractions, exponents, is_simple, n), limits, n);
  snug_store_saturated(out + 3 * step, snug_rescale_vector(d, fractions, exponents, is_simple, n), limits, n);
}
