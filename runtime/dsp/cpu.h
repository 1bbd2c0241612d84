/* What all kernels for the DSP extension share. They read words at any address, so the CPU must
 * not trap unaligned accesses, which it does not after reset. */
#pragma once

#include "common/call.h"

#if !(defined(__ARM_FEATURE_DSP) && __ARM_FEATURE_DSP) || !(defined(__thumb2__) || defined(__ICCARM__)) || \
    (defined(__ARM_BIG_ENDIAN) && __ARM_BIG_ENDIAN)
#error "This model needs the DSP extension of a little-endian Cortex-M: check -mcpu"
#endif

static inline uint32_t snug_dsp_load(const int8_t *bytes) {
  uint32_t word;
  memcpy(&word, bytes, sizeof word);
  return word;
}

static inline int32_t snug_dsp_min(int32_t a, int32_t b) { return a < b ? a : b; }
