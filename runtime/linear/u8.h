/* Tensors of uint8. */
#pragma once

#include "linear/integers.h"

typedef uint8_t snug_u8_value;
typedef int32_t snug_u8_number;
typedef snug_integer_range snug_u8_range;

#define SNUG_U8_LOWEST 0
#define snug_u8_pooled snug_integer_pooled
#define snug_u8_blend snug_integer_blend

static inline int32_t snug_u8_get(const uint8_t *at) { return *at; }

static inline void snug_u8_put(uint8_t *at, int32_t x, snug_u8_range range) {
  *at = (uint8_t)snug_within(x, range);
}
