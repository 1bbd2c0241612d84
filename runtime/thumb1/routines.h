/* The routines for cores without DSP. None makes an unaligned access. Their assembly knows these layouts. */
#pragma once

#include "common/call.h"

/* A panel has the inputs of a few pixels, as [word of four inputs][pixel][2]. The inputs a, b, c and d are
 * the two numbers a - c * 2^16 and b - d * 2^16. */
typedef struct {
  int32_t pixels;
  int32_t from_bytes; /* from one pixel to the next */
  int32_t to_bytes;   /* likewise for a copy; in a panel, from one word to the next */
} snug_thumb1_steps;

/* Takes a run of inputs from each pixel. It widens whole words into a panel, or copies up to 32 bytes. */
typedef void snug_thumb1_move(const int8_t *from, void *to, int32_t bytes, const snug_thumb1_steps *steps);

/* Multiplies a panel by the weights of some channels. Sums are [channel][pixel]. */
typedef struct {
  const uint8_t *weights;
  int32_t *sums, *sums_end;
  const uint32_t *panel;
  int32_t words;
  int32_t skip_bytes; /* from the last weight of one channel to the first of the next */
  int32_t done_words; /* unless it is 0, the products are added to the sums */
} snug_thumb1_product;
typedef void snug_thumb1_tile(const snug_thumb1_product *product);

/* Adds the biases to sums, rescales and clamps them. */
enum { SNUG_THUMB1_RECORD_BYTES = 12, SNUG_THUMB1_ZERO_POINT_AT = 10 };
typedef struct {
  const int32_t *sums_end;
  const uint8_t *records; /* one for each channel */
  int32_t pixels, pixel_bytes;
} snug_thumb1_results;
typedef void snug_thumb1_finish(const int32_t *sums, int8_t *output, const snug_thumb1_results *results);

/* As snug_row(). Armv6-M divides in software, and bands of one row need no division. */
static inline const int8_t *snug_thumb1_row(const snug_call *call, int32_t row) {
  const snug_rows *rows = call->inputs;
  if (rows->bands && rows->band_rows == 1)
    return (const int8_t *)call->memories[rows->memory] + snug_band_offset(rows, (uint32_t)row);
  return snug_row(call, 0, row);
}

static inline int32_t snug_thumb1_min(int32_t a, int32_t b) { return a < b ? a : b; }
