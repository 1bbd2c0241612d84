/* With few input channels a tap does not fill a word, so several rows of a window, a patch, are
 * first gathered into one run of bytes.
 *
 * The patch of the first pixel waits in the last quarter of the panel that it is about to fill, which
 * widening reaches only after reading it. That of the second pixel waits just beyond. */
#pragma once

#include "dsp/cpu.h"

static inline int8_t *snug_dsp_patch(uint32_t *panel, int32_t words, int pixel) {
  return (int8_t *)(panel + (3 + pixel) * words);
}

/* For runs too short to pay for a call of memcpy, but not empty. */
static inline void snug_dsp_copy(int8_t *restrict to, const int8_t *from, int32_t bytes) {
  if (bytes < 4) {
    to[0] = from[0];
    to[bytes >> 1] = from[bytes >> 1];
    to[bytes - 1] = from[bytes - 1];
    return;
  }
  for (int32_t at = bytes - 4; at > 0; at -= 4) memcpy(to + at, from + at, 4);
  memcpy(to, from, 4);
}
