#pragma once

#include "typed/int16.h"

/* A function from int16 to int16, given as the 513 ends of 512 straight pieces. */
static inline int32_t snug_follow_curve(const snug_int16 *curve, int32_t x) {
  const snug_int16 *piece = curve + 256 + (x >> 7);
  const int32_t start = snug_read_int16(piece);
  return start + (((snug_read_int16(piece + 1) - start) * (x & 127) + 64) >> 7);
}
