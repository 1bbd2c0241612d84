#include "signal/square_root.h"

#include "common/byte_order.h"
#include "common/reciprocal.h"

/* Rounded down, for a square of at least 2^30. Newton's steps stay above the root, as does the first guess.
 */
static inline uint32_t snug_word_root(uint32_t square) {
  uint32_t root = (square >> 17) + (1 << 15);
  for (int i = 0; i < 3; i++) root = (root + square / root) / 2;
  if (root > UINT16_MAX || root * root > square) root--;
  return root;
}

/* The nearest that has half the bits of its square, which has one word or two. */
static inline uint32_t snug_nearest_root(uint32_t upper, uint32_t lower) {
  const uint64_t square = (uint64_t)upper << 32 | lower;
  if (square == 0) return 0;
  const int32_t zeros = (upper ? snug_leading_zeros(upper) : 32 + snug_leading_zeros(lower)) & ~1;
  const uint64_t raised = square << zeros;
  /* One division gives the next 16 bits, or one too many. */
  const uint32_t top = (uint32_t)(raised >> 32), high = snug_word_root(top);
  const uint32_t low = ((top - high * high) << 15 | (uint32_t)raised >> 17) / high;
  uint32_t root = (high << 16 | (low > UINT16_MAX ? UINT16_MAX : low)) >> zeros / 2;
  if ((uint64_t)root * root > square) root--;
  return root + (square - (uint64_t)root * root > root && root != (upper ? UINT32_MAX : UINT16_MAX));
}

void snug_square_root(const snug_square_root_params *p, const snug_call *call) {
  const uint32_t *in = (const void *)snug_row(call, 0, 0);
  const int32_t shift = *(const int32_t *)(const void *)snug_row(call, 1, 0) & 31;
  uint32_t *out = call->output;
  for (int32_t left = p->count; left > 0; left--, in += 2)
    *out++ = snug_nearest_root(in[SNUG_UPPER_HALF], in[SNUG_LOWER_HALF]) >> shift;
}
