#include "portable/dot.h"

/* A macro, because the sums must stay in registers whatever the compiler chooses to inline. */
#define SNUG_DOT_STEP(i)                \
  do {                                  \
    s0 += in[i] * weights[8 * (i)];     \
    s1 += in[i] * weights[8 * (i) + 1]; \
    s2 += in[i] * weights[8 * (i) + 2]; \
    s3 += in[i] * weights[8 * (i) + 3]; \
    s4 += in[i] * weights[8 * (i) + 4]; \
    s5 += in[i] * weights[8 * (i) + 5]; \
    s6 += in[i] * weights[8 * (i) + 6]; \
    s7 += in[i] * weights[8 * (i) + 7]; \
  } while (0)

void snug_dot_8(int32_t *sums, const int8_t *in, const int8_t *weights, int32_t length) {
  int32_t s0 = sums[0], s1 = sums[1], s2 = sums[2], s3 = sums[3];
  int32_t s4 = sums[4], s5 = sums[5], s6 = sums[6], s7 = sums[7];
  for (; length >= 8; length -= 8, in += 8, weights += 64) {
    SNUG_DOT_STEP(0);
    SNUG_DOT_STEP(1);
    SNUG_DOT_STEP(2);
    SNUG_DOT_STEP(3);
    SNUG_DOT_STEP(4);
    SNUG_DOT_STEP(5);
    SNUG_DOT_STEP(6);
    SNUG_DOT_STEP(7);
  }
  for (; length > 0; length--, in++, weights += 8) SNUG_DOT_STEP(0);
  sums[0] = s0, sums[1] = s1, sums[2] = s2, sums[3] = s3;
  sums[4] = s4, sums[5] = s5, sums[6] = s6, sums[7] = s7;
}

static uint32_t snug_dot_1(uint32_t sum, const int8_t *in, const int8_t *weights, int32_t length) {
  const int8_t *const end = in + length;
  for (const int8_t *first = in + (length & 3); in != first;) sum += (uint32_t)(*in++ * *weights++);
  for (; in != end; in += 4, weights += 4) {
    sum += (uint32_t)(in[0] * weights[0] + in[1] * weights[1] + in[2] * weights[2] + in[3] * weights[3]);
  }
  return sum;
}

void snug_dot(const snug_filters *filters, const int8_t *in, int32_t at, int32_t length) {
  const size_t depth = (size_t)filters->depth;
  const int8_t *weights = filters->weights;
  uint32_t *sums = filters->sums;
  int32_t left = filters->count;
  for (; left >= 8 && depth <= SNUG_MOST_TILE_DEPTH; left -= 8, sums += 8, weights += 8 * depth) {
    snug_dot_8((int32_t *)sums, in, weights + 8 * (size_t)at, length);
  }
  for (; left > 0; left--, sums++, weights += depth) *sums = snug_dot_1(*sums, in, weights + at, length);
}
