#pragma once

#include "common/copy.h"

/* A memmove to the same address or a lower one, or to another object. Unlike a small C library's, it moves
 * whole words although the two ends are not aligned alike. */
static inline void snug_move_down(void *to, const void *from, int32_t bytes) {
#if defined(__ARM_FEATURE_MVE) && defined(__GNUC__)
  snug_copy_bytes(to, from, bytes);
#elif defined(__ARM_FEATURE_UNALIGNED)
  const uint8_t *in = from;
  uint8_t *out = to;
  const uint8_t *const end = in + (bytes & ~15);
#if defined(__thumb2__) && defined(__GNUC__)
  if ((((uintptr_t)in | (uintptr_t)out) & 3) == 0) {
    while (in != end) {
      __asm__ volatile("ldmia %0!, {r3-r6}\n\tstmia %1!, {r3-r6}"
                       : "+r"(in), "+r"(out)
                       :
                       : "r3", "r4", "r5", "r6", "memory");
    }
  }
#endif
  for (; in != end; in += 16, out += 16) {
    uint32_t a, b, c, d;
    memcpy(&a, in, 4), memcpy(&b, in + 4, 4), memcpy(&c, in + 8, 4), memcpy(&d, in + 12, 4);
    memcpy(out, &a, 4), memcpy(out + 4, &b, 4), memcpy(out + 8, &c, 4), memcpy(out + 12, &d, 4);
  }
  if (bytes & 15) memmove(out, in, (size_t)(bytes & 15));
#else
  memmove(to, from, (size_t)bytes);
#endif
}
