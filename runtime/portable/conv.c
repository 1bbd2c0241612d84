#include "portable/conv.h"

#if SNUG_DOT_PIXELS == 2

/* Two weights are loaded together, so that no product waits for its load. */
#define SNUG_ADD_SQUARE(j, k, w)                   \
  do {                                             \
    const int32_t first = (w)[j], second = (w)[k]; \
    s##j += (uint32_t)(x * first);                 \
    t##j += (uint32_t)(y * first);                 \
    SNUG_SETTLE(s##j, t##j);                       \
    s##k += (uint32_t)(x * second);                \
    t##k += (uint32_t)(y * second);                \
    SNUG_SETTLE(s##k, t##k);                       \
  } while (0)

#define SNUG_PAIR_STEP(i)                     \
  do {                                        \
    const int32_t x = in[i], y = next[i];     \
    SNUG_ADD_SQUARE(0, 1, weights + 8 * (i)); \
    SNUG_ADD_SQUARE(2, 3, weights + 8 * (i)); \
    SNUG_ADD_SQUARE(4, 5, weights + 8 * (i)); \
    SNUG_ADD_SQUARE(6, 7, weights + 8 * (i)); \
  } while (0)

#define SNUG_MOVE_BOTH(n) SNUG_MOVE_ON(n), next += (n)

void snug_dot_2x8(uint32_t *sums, const snug_patches *patches, ptrdiff_t offset,
                  const snug_filter_block *block) {
  const int8_t *weights = block->filters;
  SNUG_EIGHT_SUMS(s);
  SNUG_EIGHT_SUMS(t);
  const int8_t *const *run = patches->runs, *const *const last = run + patches->run_count;
  do {
    const int8_t *in = *run + offset, *next = in + patches->step_bytes;
    SNUG_FOR_RUN(SNUG_PAIR_STEP, SNUG_MOVE_BOTH);
  } while (++run != last);
  SNUG_STORE_EIGHT(sums, s, 0);
  SNUG_STORE_EIGHT(sums + 8, t, 0);
}

#endif

void snug_conv(const snug_patches *patches, int8_t *out, int32_t pixels) {
#if SNUG_DOT_PIXELS == 2
  snug_conv_by_blocks(patches, out, pixels, snug_dot_8, snug_dot_2x8, snug_dot_1);
#else
  snug_conv_by_blocks(patches, out, pixels, snug_dot_8, NULL, snug_dot_1);
#endif
}
