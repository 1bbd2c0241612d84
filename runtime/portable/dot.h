#pragma once

#include "common/call.h"

/* The sums of neighbouring output channels, and their filters. Filters come in tiles of eight, each
 * int8 [depth, 8], so that one load of an input serves eight sums in registers. Those that are left over
 * follow one by one. */
typedef struct {
  uint32_t *sums;
  const int8_t *weights;
  int32_t count, depth;
} snug_filters;

/* A tile's sums are signed, since GCC reorders unsigned ones until it runs out of registers. So filters that
 * are deep enough to overflow them have no tiles. */
enum { SNUG_MOST_TILE_DEPTH = INT32_MAX / (128 * 128) };

/* One tile. It has external linkage so that compilers leave it a function, with all the registers to itself.
 */
void snug_dot_8(int32_t *sums, const int8_t *in, const int8_t *weights, int32_t length);

/* Adds the products of `length` inputs with each filter's weights from `at` on. */
void snug_dot(const snug_filters *filters, const int8_t *in, int32_t at, int32_t length);
