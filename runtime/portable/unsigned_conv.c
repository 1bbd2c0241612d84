#include "portable/unsigned_conv.h"

void snug_unsigned_dot_1(uint32_t *sums, const snug_patches *patches, ptrdiff_t offset,
                         const snug_filter_block *block) {
  SNUG_DOT_ONE(uint8_t, 128);
}

#define SNUG_UNSIGNED_STEP(i)                \
  do {                                       \
    const int32_t x = in[i];                 \
    total += (uint32_t)x;                    \
    SNUG_SETTLE(total, x);                   \
    SNUG_ADD_EIGHT(s, x, weights + 8 * (i)); \
  } while (0)

void snug_unsigned_dot_8(uint32_t *sums, const snug_patches *patches, ptrdiff_t offset,
                         const snug_filter_block *block) {
  const uint8_t *weights = (const uint8_t *)block->filters;
  SNUG_EIGHT_SUMS(s);
  uint32_t total = 0;
  const int8_t *const *run = patches->runs, *const *const last = run + patches->run_count;
  do {
    const int8_t *in = *run + offset;
    SNUG_FOR_RUN(SNUG_UNSIGNED_STEP, SNUG_MOVE_ON);
  } while (++run != last);
  SNUG_STORE_EIGHT(sums, s, 128 * total);
}

void snug_unsigned_conv(const snug_patches *patches, int8_t *out, int32_t pixels) {
  snug_conv_by_blocks(patches, out, pixels, snug_unsigned_dot_8, NULL, snug_unsigned_dot_1);
}
