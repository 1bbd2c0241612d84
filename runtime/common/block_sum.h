/* One float would drift over a long sum, so sums are taken in blocks. */
#pragma once

#include "common/call.h"

enum { SNUG_BLOCK_VALUES = 256, SNUG_BLOCK_PRODUCTS = 4096 };

/* SNUG_SUM(total, i, count, term) adds a term to `total` for each i in [0, count). */
/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define SNUG_SUM(total, i, count, ...) do { \
    for (int32_t i = 0; i < (count);) { \
      const int32_t block_end = (count) - i < SNUG_BLOCK_VALUES ? (count) : i + SNUG_BLOCK_VALUES; \
      float block = 0.0f; \
      for (; i < block_end; i++) block += __VA_ARGS__; \
      total += block; \
    } \
  } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */
