#pragma once

#include "common/copy.h"

/* Room on the stack, for an input that does not lie as a snug_pair_loop reads it. */
enum { SNUG_SPREAD_BYTES = 96 };
typedef uint32_t snug_spread_room[SNUG_SPREAD_BYTES / 4 + 1];

/* It may write three bytes too many. */
static inline void snug_repeat_byte(int8_t *to, int8_t value, int32_t bytes) {
#ifdef __ARM_FEATURE_MVE
  snug_fill_bytes(to, value, bytes);
#else
  const uint32_t word = (uint8_t)value * 0x01010101u;
  for (int32_t i = 0; i < bytes; i += 4) memcpy(to + i, &word, sizeof word);
#endif
}
