/* Walks a window over an image in stretches: runs of evenly spaced pixels whose taps fall inside the
 * image alike. A row of a padded 3x3 layer has three: its first pixel, its last, and all between. */
#pragma once

#include "common/window.h"

typedef struct {
  snug_window window;
  int32_t input_pixel_bytes, output_pixel_bytes;
  int32_t step_bytes;             /* in the input, from one pixel of a stretch to the next */
  int32_t inner_first, inner_end; /* the output columns that have all their taps */
  int32_t is_signal;              /* one pixel to a row, so stretches run down the rows */
} snug_walk;

/* The pixels that one set of row pointers serves: an output row, or several rows of a signal. */
typedef struct {
  snug_taps taps;
  int32_t rows, pixels;
} snug_strip;

typedef struct {
  int32_t first_tap, end_tap;
  int32_t offset_bytes; /* of first_tap, in an input row */
  int32_t pixels;
} snug_stretch;

/* Starts a strip at `row`, and points `inputs` at the rows of the taps that it has. */
static inline snug_strip snug_strip_at(const snug_walk *walk, const snug_call *call, int32_t row,
                                       int32_t rows_left, const int8_t **inputs) {
  const snug_axis *y = &walk->window.y;
  snug_strip strip = {snug_row_taps(&walk->window, row), 1, walk->window.x.out};
  const snug_rows layout = call->inputs[0];
  for (int32_t tap = strip.taps.first; tap < strip.taps.end; ++tap) {
    *inputs++ = snug_row_in(call->memories, &layout, (uint32_t)(strip.taps.origin + tap * y->dilation));
  }
  if (walk->is_signal && rows_left > 1 && strip.taps.end - strip.taps.first == y->size) {
    const int32_t adjacent =
        snug_adjacent_rows(call, 0, strip.taps.origin, y->in - strip.taps.origin % y->in);
    const int32_t spare = adjacent - (y->size - 1) * y->dilation - 1;
    if (spare > 0) strip.rows += spare / y->stride;
    if (strip.rows > y->out - row % y->out) strip.rows = y->out - row % y->out;
    if (strip.rows > rows_left) strip.rows = rows_left;
    strip.pixels = strip.rows;
  }
  return strip;
}

static inline snug_stretch snug_stretch_at(const snug_walk *walk, int32_t pixel, int32_t strip_pixels) {
  const snug_axis *x = &walk->window.x;
  snug_stretch stretch = {0, x->size, pixel * walk->step_bytes - x->pad * walk->input_pixel_bytes, 1};
  if (walk->is_signal) {
    stretch.pixels = strip_pixels - pixel;
  } else if (pixel >= walk->inner_first && pixel < walk->inner_end) {
    stretch.pixels = walk->inner_end - pixel;
  } else {
    const snug_taps taps = snug_taps_at(x, pixel);
    stretch.first_tap = taps.first;
    stretch.end_tap = taps.end;
    stretch.offset_bytes += taps.first * x->dilation * walk->input_pixel_bytes;
  }
  return stretch;
}
