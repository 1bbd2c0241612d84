/* Scans an image in stretches: runs of pixels whose taps fall inside the image alike.
 * A row of a padded 3x3 layer has three: its first pixel, its last, and all between. */
#pragma once

#include "common/window.h"

typedef struct {
  int32_t pixels;
  int32_t first_tap, taps; /* along x */
  int32_t offset_bytes;    /* in an input row, of the first tap of the first pixel */
} snug_scan_stretch;

typedef struct {
  snug_window window;
  const snug_scan_stretch *stretches; /* of one output row, up to one of no pixels */
  int32_t input_pixel_bytes, output_pixel_bytes;
  int32_t step_bytes; /* in the input, from one pixel of a stretch to the next */
  int32_t is_signal;  /* one pixel to a row, so its one stretch runs on down the rows */
} snug_scan;

/* The output rows that one set of row pointers serves. Only a signal can have more than one. */
typedef struct {
  int32_t rows;
  int32_t first_tap, taps; /* along y */
} snug_strip;

/* Starts a strip at `row`, and points `inputs` at the rows of the window: NULL for those outside the image.
 */
static inline snug_strip snug_strip_at(const snug_scan *scan, const snug_call *call, int32_t row,
                                       int32_t rows_left, const int8_t **inputs) {
  const snug_axis *y = &scan->window.y;
  const snug_taps taps = snug_row_taps(&scan->window, row);
  snug_strip strip = {1, taps.first, taps.end - taps.first};
  for (int32_t tap = 0; strip.taps < y->size && tap < y->size; ++tap) inputs[tap] = NULL;
  for (int32_t tap = taps.first; tap < taps.end; ++tap) {
    inputs[tap] = snug_row(call, 0, taps.origin + tap * y->dilation);
  }
  if (rows_left > 1 && scan->is_signal && strip.taps == y->size) {
    const int32_t adjacent = snug_adjacent_rows(call, 0, taps.origin, y->in - taps.origin % y->in);
    const int32_t spare = adjacent - (y->size - 1) * y->dilation - 1;
    if (spare > 0) strip.rows += spare / y->stride;
    if (strip.rows > y->out - row % y->out) strip.rows = y->out - row % y->out;
    if (strip.rows > rows_left) strip.rows = rows_left;
  }
  return strip;
}
