/* A stored int16, whose row need not be aligned to its size. */
#pragma once

#include "common/call.h"

typedef struct {
  uint8_t bytes[2];
} snug_int16;

#if defined __arm__ && !defined __ARM_FEATURE_UNALIGNED
/* GCC would call memcpy() for these two bytes. */
static inline int16_t snug_read_int16(const snug_int16 *at) {
  return (int16_t)(at->bytes[0] | at->bytes[1] << 8);
}

static inline void snug_write_int16(snug_int16 *at, int16_t x) {
  at->bytes[0] = (uint8_t)x;
  at->bytes[1] = (uint8_t)((uint16_t)x >> 8);
}
#else
static inline int16_t snug_read_int16(const snug_int16 *at) {
  int16_t x;
  memcpy(&x, at, sizeof x);
  return x;
}

static inline void snug_write_int16(snug_int16 *at, int16_t x) { memcpy(at, &x, sizeof x); }
#endif
