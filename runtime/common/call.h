/* How every kernel is called. It makes a band of output rows from rows of its inputs, and does not
 * know whether it is in a cascade. It touches no byte outside the rows that those outputs depend
 * on, its output, its scratch and its weights. Scratch and weights are aligned to 4 bytes, and so
 * is every row whose size is a multiple of 4. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __GNUC__
/* A copy of a few bytes stays a load and a store, even under -fno-builtin or -ffreestanding. */
#undef memcpy
#undef memset
#define memcpy __builtin_memcpy
#define memset __builtin_memset
#endif

typedef char snug_int_needs_32_bits[sizeof(int) >= 4 ? 1 : -1];

#ifndef SNUG_OFFSET_TYPE
#define SNUG_OFFSET_TYPE uint32_t
#endif
typedef SNUG_OFFSET_TYPE snug_offset;

/* Where the rows of a tensor lie. Each band has an offset of its own, and its rows are adjacent. */
typedef struct {
  const snug_offset *bands; /* NULL if all rows are adjacent, from `start` on */
  size_t start;
  uint32_t row_bytes;
  uint32_t band_rows;
  uint32_t skew_rows; /* the first band is shorter by this many */
  uint16_t memory;
  uint16_t period; /* if it is set, the bands go round that many offsets */
} snug_rows;

typedef struct {
  const uint8_t *const *memories;
  const snug_rows *inputs;
  void *output; /* row `first_row`; the others follow it directly */
  void *scratch;
  void *state; /* kept from a layer's first call to its last */
  const uint8_t *weights;
  int32_t first_row;
  int32_t row_count;
  void *user;  /* from the context */
  int *status; /* of the run, which stops unless it is 0 */
} snug_call;

/* One table has the starts of all memories, flash included. This gives back what was writable all along. */
static inline void *snug_writable(const void *in_ram) {
  const union {
    const void *any;
    void *writable;
  } pointer = {in_ram};
  return pointer.writable;
}

static inline size_t snug_band_offset(const snug_rows *rows, uint32_t band) {
#ifdef SNUG_HAS_PERIODS
  if (rows->period) band %= rows->period;
#endif
  return rows->bands[band];
}

static inline const int8_t *snug_row_in(const uint8_t *const *memories, const snug_rows *rows, uint32_t row) {
  size_t offset = rows->start;
  if (rows->bands) {
    const uint32_t band = (row + rows->skew_rows) / rows->band_rows;
    offset = snug_band_offset(rows, band);
    if (band) row -= band * rows->band_rows - rows->skew_rows;
  }
  return (const int8_t *)memories[rows->memory] + offset + (size_t)row * rows->row_bytes;
}

static inline const int8_t *snug_row(const snug_call *call, int input, int32_t row) {
  return snug_row_in(call->memories, &call->inputs[input], (uint32_t)row);
}

/* How many rows of an input lie back to back from `row` on, up to `most`. */
static inline int32_t snug_adjacent_rows(const snug_call *call, int input, int32_t row, int32_t most) {
  const snug_rows *rows = &call->inputs[input];
  if (!rows->bands) return most;
  const int32_t left = (int32_t)(rows->band_rows - ((uint32_t)row + rows->skew_rows) % rows->band_rows);
  return left < most ? left : most;
}
