/* SNUG_FOR_EACH(i, count, { ... }) runs a block for each i in [0, count). No pass may read what another
 * writes. At -O2, GCC makes vector code of a loop only if it is told so, and knows the loop's length. */
#pragma once

#include "common/call.h"

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#if defined(__GNUC__) && !defined(__clang__) && (defined(__SSE2__) || defined(__ARM_NEON) || defined(__ARM_FEATURE_MVE))
#define SNUG_FOR_EACH(i, count, ...) do { \
    int32_t done = 0; \
    for (; done <= (count) - 8; done += 8) { \
      _Pragma("GCC ivdep") \
      for (int32_t lane = 0; lane < 8; lane++) { const int32_t i = done + lane; __VA_ARGS__ } \
    } \
    for (int32_t i = done; i < (count); i++) __VA_ARGS__ \
  } while (0)
#else
#define SNUG_FOR_EACH(i, count, ...) do { for (int32_t i = 0; i < (count); i++) __VA_ARGS__ } while (0)
#endif
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

static inline int32_t snug_between(int32_t x, int32_t min, int32_t max) {
  x = x < min ? min : x;
  return x > max ? max : x;
}
