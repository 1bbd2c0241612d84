/* Sums of products in registers: eight channels of one pixel, or of two if the CPU has registers to spare.
 * Filters come in blocks of eight, each int8 [depth, 8], so one load of an input serves eight sums. Those
 * that are left over follow one by one. Sums are unsigned so that they wrap, as the reference's do. */
#pragma once

#include "common/channels.h"

#if (defined(__riscv) && !defined(__riscv_32e)) || defined(__aarch64__)
#define SNUG_DOT_PIXELS 2
#else
#define SNUG_DOT_PIXELS 1
#endif

/* Left alone, a compiler gathers many products before it adds them, and runs out of registers. It moves
 * nothing across the first of these, and assumes nothing of the values in the second. Clang does
 * better where it can make vectors of the sums. */
#if defined(__GNUC__) && !(defined(__clang__) && (defined(__SSE2__) || defined(__ARM_NEON)))
#define SNUG_SETTLE(a, b) __asm__ volatile("" : : "r"(a), "r"(b) : "memory")
#define SNUG_HIDE(a, b) __asm__("" : "+r"(a), "+r"(b))
#else
#define SNUG_SETTLE(a, b) (void)0
#define SNUG_HIDE(a, b) (void)0
#endif

/* These are macros, because the sums must stay in registers whatever the compiler chooses to inline. */
#define SNUG_EIGHT_SUMS(s)                                                                     \
  uint32_t s##0 = SNUG_BIAS(0), s##1 = SNUG_BIAS(1), s##2 = SNUG_BIAS(2), s##3 = SNUG_BIAS(3), \
           s##4 = SNUG_BIAS(4), s##5 = SNUG_BIAS(5), s##6 = SNUG_BIAS(6), s##7 = SNUG_BIAS(7)
#define SNUG_BIAS(i) (uint32_t) snug_load_aligned_s32(block->biases + 4 * (i))
#define SNUG_STORE_EIGHT(to, s, less)                                                                   \
  do {                                                                                                  \
    (to)[0] = s##0 - (less), (to)[1] = s##1 - (less), (to)[2] = s##2 - (less), (to)[3] = s##3 - (less); \
    (to)[4] = s##4 - (less), (to)[5] = s##5 - (less), (to)[6] = s##6 - (less), (to)[7] = s##7 - (less); \
  } while (0)

#define SNUG_ADD_TWO(a, b, x, w)     \
  do {                               \
    (a) += (uint32_t)((x) * (w)[0]); \
    (b) += (uint32_t)((x) * (w)[1]); \
    SNUG_SETTLE(a, b);               \
  } while (0)
#define SNUG_ADD_EIGHT(s, x, w)           \
  do {                                    \
    SNUG_ADD_TWO(s##0, s##1, x, w);       \
    SNUG_ADD_TWO(s##2, s##3, x, (w) + 2); \
    SNUG_ADD_TWO(s##4, s##5, x, (w) + 4); \
    SNUG_ADD_TWO(s##6, s##7, x, (w) + 6); \
  } while (0)

/* Runs STEP(i) for each input of a run, and MOVE(n) after every n of them. */
#define SNUG_FOR_RUN(STEP, MOVE)                                                         \
  do {                                                                                   \
    for (const int8_t *end = in + (patches->run_bytes & -8); in != end;) {               \
      STEP(0);                                                                           \
      STEP(1);                                                                           \
      STEP(2);                                                                           \
      STEP(3);                                                                           \
      STEP(4);                                                                           \
      STEP(5);                                                                           \
      STEP(6);                                                                           \
      STEP(7);                                                                           \
      MOVE(8);                                                                           \
      SNUG_HIDE(in, weights);                                                            \
    }                                                                                    \
    for (const int8_t *end = in + (patches->run_bytes & 7); in != end; MOVE(1)) STEP(0); \
  } while (0)
#define SNUG_MOVE_ON(n) in += (n), weights += 8 * (n)

typedef struct {
  const uint8_t *biases;
  const int8_t *filters;
} snug_filter_block;

/* Each gives a block's sums of products with the patch that lies `offset` bytes after the first. They have
 * external linkage so that compilers leave them functions, with all the registers to themselves. */
typedef void snug_block_dot(uint32_t *sums, const snug_patches *patches, ptrdiff_t offset,
                            const snug_filter_block *block);

/* One channel, whose weights are of `type` and have `excess` added. */
#define SNUG_DOT_ONE(type, excess)                                                            \
  do {                                                                                        \
    const type *weights = (const type *)block->filters;                                       \
    uint32_t sum = SNUG_BIAS(0);                                                              \
    for (int32_t run = 0; run < patches->run_count; run++) {                                  \
      const int8_t *in = patches->runs[run] + offset, *const end = in + patches->run_bytes;   \
      for (const int8_t *first = in + (patches->run_bytes & 3); in != first;)                 \
        sum += (uint32_t)(*in++ * (*weights++ - (excess)));                                   \
      for (; in != end; in += 4, weights += 4) {                                              \
        sum += (uint32_t)(in[0] * (weights[0] - (excess)) + in[1] * (weights[1] - (excess)) + \
                          in[2] * (weights[2] - (excess)) + in[3] * (weights[3] - (excess))); \
      }                                                                                       \
    }                                                                                         \
    *sums = sum;                                                                              \
  } while (0)
