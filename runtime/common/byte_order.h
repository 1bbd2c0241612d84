#pragma once

#include "common/call.h"

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
enum { SNUG_UPPER_HALF, SNUG_LOWER_HALF };
#else
enum { SNUG_LOWER_HALF, SNUG_UPPER_HALF }; /* of a 64-bit number that is two words */
#endif

/* Copies one number between the CPU's byte order and little-endian, in either direction. */
static inline void snug_copy_little_endian(void *to, const void *from, size_t bytes) {
  if (SNUG_LOWER_HALF == 0) {
    memcpy(to, from, bytes);
  } else {
    for (size_t at = 0; at < bytes; at++) ((uint8_t *)to)[at] = ((const uint8_t *)from)[bytes - 1 - at];
  }
}
