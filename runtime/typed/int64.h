/* A stored int64, whose row need not be aligned to its size. */
#pragma once

#include "common/call.h"

typedef struct {
  uint8_t bytes[8];
} snug_int64;

static inline int64_t snug_read_int64(const snug_int64 *at) {
  int64_t x;
  memcpy(&x, at, sizeof x);
#if defined(__clang__) && defined(__riscv_v_min_vlen) && __riscv_v_min_vlen < 64
  __asm__("" : "+r"(x)); /* Clang 22 would compare two loads as vectors that this CPU lacks, and crash */
#endif
  return x;
}

static inline void snug_write_int64(snug_int64 *at, int64_t x) { memcpy(at, &x, sizeof x); }
