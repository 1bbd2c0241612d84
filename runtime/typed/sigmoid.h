/* From steps of 1/12288 to Q0.15. The table has the logistic function of 0, 1/24 ... 255/24 as uint16. */
#pragma once

#include "typed/int16.h"

static inline int32_t snug_interpolate_sigmoid(const snug_int16 *table, int32_t x, int bits, int32_t limit) {
  const int32_t position = x < 0 ? -x : x, entry = position >> bits;
  if (entry >= 255) return limit;
  const int32_t low = (uint16_t)snug_read_int16(table + entry);
  const int32_t high = (uint16_t)snug_read_int16(table + entry + 1);
  return (low << bits) + (position - (entry << bits)) * (high - low);
}

static inline int32_t snug_table_logistic(const snug_int16 *table, int32_t x) {
  const int32_t upper = snug_interpolate_sigmoid(table, x, 9, INT16_MAX << 10);
  return ((x >= 0 ? upper : (1 << 25) - 1 - upper) + (1 << 9)) >> 10;
}

static inline int32_t snug_table_tanh(const snug_int16 *table, int32_t x) {
  const int32_t magnitude = snug_interpolate_sigmoid(table, x, 8, UINT16_MAX << 8) - (1 << 23);
  return ((x >= 0 ? magnitude : -1 - magnitude) + (1 << 7)) >> 8;
}
