/* memcpy and memset, for the short runs that kernels move. C libraries seldom use Helium for them. */
#pragma once

#include "common/call.h"

static inline void snug_copy_bytes(void *to, const void *from, int32_t bytes) {
#if defined(__ARM_FEATURE_MVE) && defined(__GNUC__)
  __asm__ volatile(
      "wlstp.8 lr, %[bytes], 2f\n"
      "1: vldrb.8 q0, [%[from]], #16\n"
      "vstrb.8 q0, [%[to]], #16\n"
      "letp lr, 1b\n"
      "2:"
      : [to] "+&r"(to), [from] "+&r"(from)
      : [bytes] "r"(bytes)
      : "lr", "d0", "d1", "memory");
#else
  memcpy(to, from, (size_t)bytes);
#endif
}

static inline void snug_fill_bytes(void *to, int32_t value, int32_t bytes) {
#if defined(__ARM_FEATURE_MVE) && defined(__GNUC__)
  __asm__ volatile(
      "vdup.8 q0, %[value]\n"
      "wlstp.8 lr, %[bytes], 2f\n"
      "1: vstrb.8 q0, [%[to]], #16\n"
      "letp lr, 1b\n"
      "2:"
      : [to] "+&r"(to)
      : [value] "r"(value), [bytes] "r"(bytes)
      : "lr", "d0", "d1", "memory");
#else
  memset(to, (int)value, (size_t)bytes);
#endif
}
