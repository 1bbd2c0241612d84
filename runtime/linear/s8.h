/* Tensors of int8. */
#pragma once

#include "linear/integers.h"

typedef int8_t snug_s8_value;
typedef int32_t snug_s8_number;
typedef snug_integer_range snug_s8_range;

#define SNUG_S8_LOWEST INT8_MIN
#define snug_s8_pooled snug_integer_pooled
#define snug_s8_blend snug_integer_blend

static inline int32_t snug_s8_get(const int8_t *at) { return *at; }

static inline void snug_s8_put(int8_t *at, int32_t x, snug_s8_range range) {
  *at = (int8_t)snug_within(x, range);
}
