/* Weights as IBM's NNPA takes them. A cell is a big-endian DLFLOAT16, and a stick is 64 cells: one row of
 * 64 columns. The sticks of all the rows make a strip, which is padded to whole pages. */
#pragma once

#include "common/block_sum.h"

enum { SNUG_STICK_CELLS = 64, SNUG_STICK_BYTES = 128, SNUG_PAGE_BYTES = 4096 };

static inline size_t snug_strip_bytes(int32_t rows) { return ((size_t)rows + 31) / 32 * SNUG_PAGE_BYTES; }

/* The first cell of a column, where strips lie `pitch` bytes apart. */
static inline const uint8_t *snug_column(const uint8_t *strips, size_t pitch, int32_t column) {
  return strips + (size_t)column / SNUG_STICK_CELLS * pitch + (size_t)column % SNUG_STICK_CELLS * 2;
}

static inline float snug_cell(const uint8_t *cell) {
  const uint32_t magnitude = (uint32_t)(cell[0] & 0x7F) << 8 | cell[1];
  const uint32_t bits = (uint32_t)(cell[0] & 0x80) << 24 | (magnitude ? (magnitude + 0xC000) << 14 : 0);
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

/* Adds a vector times `count` neighbouring columns of one strip. */
static inline void snug_add_columns(float *sums, int32_t count, const uint8_t *cells, const float *vector,
                                    int32_t length, int32_t step) {
  for (int32_t first = 0; first < length; first += SNUG_BLOCK_PRODUCTS) {
    const int32_t end = length - first < SNUG_BLOCK_PRODUCTS ? length : first + SNUG_BLOCK_PRODUCTS;
    float block[SNUG_STICK_CELLS];
    for (int32_t i = 0; i < count; i++) block[i] = 0;
    for (int32_t row = first; row < end; row++) {
      const float x = vector[(size_t)row * (size_t)step];
      const uint8_t *stick = cells + (size_t)row * SNUG_STICK_BYTES;
      for (int32_t i = 0; i < count; i++) block[i] += x * snug_cell(stick + 2 * i);
    }
    for (int32_t i = 0; i < count; i++) sums[i] += block[i];
  }
}
