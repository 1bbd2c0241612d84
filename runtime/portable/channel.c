#include "portable/channel.h"

void snug_finish_channels(int8_t *out, int32_t count, uint32_t *sums, const uint8_t *records,
                          const snug_limits *limits) {
  const int32_t zero_point = limits->zero_point, min = limits->min, max = limits->max;
  const int8_t *const end = out + count;
  /* Nearly every multiplier is below one half. Then nothing can overflow, and fewer steps give the same. */
  for (; out != end; records += SNUG_CHANNEL_BYTES) {
    const int32_t shift = -snug_load_s32(records + 8) - 1;
    if (shift < 0) break;
    const int32_t high =
        snug_high_product((int32_t)(*sums + (uint32_t)snug_load_s32(records)), snug_load_s32(records + 4));
    int32_t value = ((((high - (high < 0)) >> shift) + 1) >> 1) + zero_point;
    if (value < min) value = min;
    if (value > max) value = max;
    *sums++ = 0;
    *out++ = (int8_t)value;
  }
  for (; out != end; records += SNUG_CHANNEL_BYTES) {
    *out++ = snug_finish_channel(records, *sums, *limits);
    *sums++ = 0;
  }
}
