#pragma once

#include "linear/f32.h"

static inline void snug_f32_start_pool(snug_pooling kind, snug_f32_number *totals, int32_t count) {
  for (int32_t i = 0; i < count; i++) totals[i] = kind == SNUG_POOL_MAX ? SNUG_F32_LOWEST : 0;
}

/* Takes `count` channels of one pixel into their totals. */
static inline void snug_f32_pool_pixel(snug_pooling kind, snug_f32_number *totals, const snug_f32_value *in,
                                       int32_t count) {
  if (kind == SNUG_POOL_MAX) {
    for (int32_t i = 0; i < count; i++) {
      const snug_f32_number x = snug_f32_get(in + i);
      totals[i] = x > totals[i] ? x : totals[i];
    }
  } else if (kind == SNUG_POOL_L2) {
    for (int32_t i = 0; i < count; i++) totals[i] += snug_f32_get(in + i) * snug_f32_get(in + i);
  } else {
    for (int32_t i = 0; i < count; i++) totals[i] += snug_f32_get(in + i);
  }
}
