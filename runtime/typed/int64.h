/* A stored int64, whose row need not be aligned to its size. */
#pragma once

#include "common/call.h"
#include "common/little_endian.h"

typedef struct {
  uint8_t bytes[8];
} snug_int64;

static inline int64_t snug_read_int64(const snug_int64 *at) {
  int64_t x;
  memcpy(&x, at, sizeof x);
  return x;
}

static inline void snug_write_int64(snug_int64 *at, int64_t x) { memcpy(at, &x, sizeof x); }
