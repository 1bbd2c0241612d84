/* A pool, made a stretch of pixels at a time. An average counts only the taps inside the image. */
#pragma once

#include "common/scan.h"

enum { SNUG_MOST_POOL_ROWS = 32 };

/* The part of a window that lies inside the image. The assembly knows this layout. */
typedef struct {
  const int8_t *const *rows;
  int32_t row_count, columns, channels;
  uint32_t min, max; /* in each of the four bytes */
  int32_t step_bytes;
  /* Just above 2^31 / taps. A rounding multiply by it is a division with ties away from zero. */
  uint32_t reciprocal;
} snug_pool_window;

/* The first window starts `offset` bytes into its rows. */
typedef void snug_pool_loop(const snug_pool_window *window, int32_t offset, int8_t *output, int32_t pixels);

typedef struct {
  snug_pool_loop *loop;
  snug_scan scan;
  uint8_t min, max;
} snug_pools_params;

void snug_pools(const snug_pools_params *p, const snug_call *call);
