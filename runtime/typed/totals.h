/* From many floats to one. */
#pragma once

#include "common/block_sum.h"
#include "typed/lanes.h"

/* SNUG_SUM(total, i, n, count, terms) adds to `total`, in blocks, the terms of each piece of [0, count). */
/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define SNUG_SUM(total, i, n, count, ...) do { \
    for (int32_t first = 0; first < (count); first += SNUG_BLOCK_VALUES) { \
      const int32_t length = (count) - first < SNUG_BLOCK_VALUES ? (count) - first : SNUG_BLOCK_VALUES; \
      snug_lanes block = snug_splat(0.0f); \
      SNUG_FOR_LANES(within, n, length, { \
        const int32_t i = first + within; \
        block += snug_only_first(__VA_ARGS__, n); \
      }); \
      total += snug_sum_of_lanes(block); \
    } \
  } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

/* These two are for terms. */
SNUG_LANE_FUNCTION snug_lanes snug_squared(snug_lanes x) { return x * x; }

SNUG_LANE_FUNCTION snug_lanes snug_stored(float *at, snug_lanes x, int32_t count) {
  snug_store_floats(at, x, count);
  return x;
}

/* It ignores NaN. */
static inline float snug_largest(const float *in, int32_t count) {
  float largest = -INFINITY;
  int32_t i = 0;
#if SNUG_LANES > 1
  if (count >= 2 * SNUG_LANES) {
    snug_lanes each = snug_splat(largest);
    for (; i <= count - SNUG_LANES; i += SNUG_LANES)
      each = snug_at_least(each, snug_load_floats(in + i, SNUG_LANES));
    for (int lane = 0; lane < SNUG_LANES; lane++) largest = each[lane] > largest ? each[lane] : largest;
  }
#endif
  for (; i < count; i++) largest = in[i] > largest ? in[i] : largest;
  return largest;
}
