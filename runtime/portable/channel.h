#pragma once

#include "common/fixed_point.h"

/* Each output channel has a record of three 32-bit values: its bias, and its multiplier. */
#define SNUG_CHANNEL_BYTES 12

/* Sums are unsigned so that they wrap, as the reference's do. */
static inline int8_t snug_finish_channel(const uint8_t *record, uint32_t sum, snug_limits limits) {
  const snug_multiplier multiplier = {snug_load_s32(record + 4), snug_load_s32(record + 8)};
  return snug_saturate(snug_rescale((int32_t)(sum + (uint32_t)snug_load_s32(record)), multiplier), limits);
}
