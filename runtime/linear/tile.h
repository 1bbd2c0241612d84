/* Where a few output pixels of a convolution find their inputs. It is worked out once, and then serves
 * every output channel. The pixels may lie in different rows, and at the border or away from it. */
#pragma once

#include "common/window.h"

enum { SNUG_MOST_TILE_PIXELS = 4, SNUG_MOST_STRETCHES = 9 };

typedef struct {
  snug_window window;
  int32_t transposed; /* input index i adds to outputs i * stride - pad + tap * dilation */
  int32_t pixel_bytes;
  int32_t joins; /* neighbouring taps read neighbouring bytes */
} snug_tiling;

/* Some taps whose inputs are adjacent. A pixel whose taps miss the image reads a line of zeros. */
typedef struct {
  int32_t tap, taps;
  const int8_t *inputs[SNUG_MOST_TILE_PIXELS];
} snug_tile_stretch;

typedef struct {
  int32_t first_pixel, pixel_step, pixels; /* counted through the call's output */
  int32_t first_tap, end_tap, count;       /* what `stretches` covers */
  snug_tile_stretch stretches[SNUG_MOST_STRETCHES];
} snug_tile;

/* Lists as many stretches as fit, from `tap` on. The line of zeros is the start of the call's weights. */
void snug_list_stretches(const snug_tiling *tiling, const snug_call *call, snug_tile *tile, int32_t tap);
