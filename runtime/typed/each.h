/* SNUG_FOR_EACH(i, count, { ... }) runs a block for each i in [0, count). No pass may read what another
 * writes. GCC at -O2 makes vector code only of a loop that it knows that of, and that has no remainder. */
#pragma once

#include "common/call.h"

#if defined(__clang__) || !defined(__GNUC__) || \
    !(defined(__SSE2__) || defined(__ARM_NEON) || defined(__ARM_FEATURE_MVE))
#define SNUG_FOR_EACH(i, count, ...) \
  for (int32_t i = 0; i < (count); i++) __VA_ARGS__ /* NOLINT(bugprone-macro-parentheses) */
#else
#define SNUG_FOR_EACH(i, count, ...)                                      \
  do {                                                                    \
    const int32_t whole = (count) & -SNUG_LANES;                          \
    _Pragma("GCC ivdep") for (int32_t i = 0; i < whole; i++)              \
        __VA_ARGS__ for (int32_t i = whole; i < (count); i++) __VA_ARGS__ \
  } while (0)
#define SNUG_LANES 8
#endif

static inline int32_t snug_between(int32_t x, int32_t min, int32_t max) {
  x = x < min ? min : x;
  return x > max ? max : x;
}
