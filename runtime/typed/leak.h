#pragma once

#include "common/call.h"

/* x < 0 ? slope * x : x, without a branch, which could be neither predicted nor vectorised. */
static inline float snug_leak(float x, float slope) {
  const float scaled = slope * x;
  uint32_t bits, scaled_bits;
  memcpy(&bits, &x, sizeof bits);
  memcpy(&scaled_bits, &scaled, sizeof bits);
  bits ^= (bits ^ scaled_bits) & (0 - (uint32_t)(x < 0.0f));
  memcpy(&x, &bits, sizeof x);
  return x;
}
