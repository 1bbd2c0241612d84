#include "portable/dot.h"

void snug_dot_1(uint32_t *sums, const snug_patches *patches, ptrdiff_t offset,
                const snug_filter_block *block) {
  SNUG_DOT_ONE(int8_t, 0);
}

#define SNUG_DOT_STEP(i)                     \
  do {                                       \
    const int32_t x = in[i];                 \
    SNUG_SETTLE(in, weights);                \
    SNUG_ADD_EIGHT(s, x, weights + 8 * (i)); \
  } while (0)

void snug_dot_8(uint32_t *sums, const snug_patches *patches, ptrdiff_t offset,
                const snug_filter_block *block) {
  const int8_t *weights = block->filters;
  SNUG_EIGHT_SUMS(s);
  const int8_t *const *run = patches->runs, *const *const last = run + patches->run_count;
  do {
    const int8_t *in = *run + offset;
    SNUG_FOR_RUN(SNUG_DOT_STEP, SNUG_MOVE_ON);
  } while (++run != last);
  SNUG_STORE_EIGHT(sums, s, 0);
}
