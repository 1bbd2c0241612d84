#pragma once

#include "common/call.h"

/* sum / count, with ties away from zero. */
static inline int32_t snug_average(int32_t sum, int32_t count) {
  const uint32_t magnitude = sum < 0 ? 0u - (uint32_t)sum : (uint32_t)sum;
  const uint32_t quotient = (magnitude + (uint32_t)count / 2) / (uint32_t)count;
  return (int32_t)(sum < 0 ? 0u - quotient : quotient);
}
