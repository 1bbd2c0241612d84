#pragma once

#include "common/call.h"

/* For a loop that does so little with each sample that its own steps would count. */
#if defined(__clang__) || (defined(__GNUC__) && __GNUC__ >= 8)
#define SNUG_SAMPLE_LOOP _Pragma("GCC unroll 4")
#else
#define SNUG_SAMPLE_LOOP
#endif

static inline int16_t snug_saturate_sample(int32_t x) {
#if defined(__ARM_FEATURE_SAT) && defined(__GNUC__)
  __asm__("ssat %0, #16, %0" : "+r"(x));
  return (int16_t)x;
#else
  return (int16_t)(x == (int16_t)x ? x : x < 0 ? INT16_MIN : INT16_MAX);
#endif
}
