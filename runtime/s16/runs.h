/* A routine sums the products of int16 inputs and int8 weights in runs of one shape, such as a row of a
 * window. For each tile of output channels it follows a list of hops: to the first run, from the end of each
 * to the next, and from the last to the end of the tile's weights. */
#pragma once

#include "common/call.h"

typedef struct {
  uintptr_t input;   /* in the first hop an address, which the routine overwrites; then a distance */
  uintptr_t weights; /* twice the bytes to skip, plus 1 in the last hop */
} snug_hop;

/* Makes `pixels` evenly spaced output pixels: at least one. */
typedef void snug_s16_routine(snug_hop *hops, void *output, const uint8_t *weights, int32_t pixels);

typedef struct {
  snug_s16_routine *routine;
  int32_t rows, columns;              /* of the window, in one run */
  uint32_t input_bytes, weight_bytes; /* by which the routine moves in one */
} snug_runs;
