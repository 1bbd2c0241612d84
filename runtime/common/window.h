#pragma once

#include "common/call.h"

/* Output index i reads input indices i * stride - pad + tap * dilation, for tap < size. */
typedef struct {
  int32_t in, out; /* extents of one image */
  int32_t size, stride, dilation, pad;
} snug_axis;

typedef struct {
  snug_axis y, x;
} snug_window;

/* Taps [first, end) fall inside the image, and tap t reads input index origin + t * dilation. */
typedef struct {
  int32_t first, end, origin;
} snug_taps;

static inline snug_taps snug_taps_at(const snug_axis *axis, int32_t index) {
  snug_taps taps = {0, axis->size, index * axis->stride - axis->pad};
  if (taps.origin < 0) taps.first = (axis->dilation - 1 - taps.origin) / axis->dilation;
  if (taps.origin + (axis->size - 1) * axis->dilation >= axis->in) {
    taps.end = (axis->in - taps.origin + axis->dilation - 1) / axis->dilation;
  }
  if (taps.first >= taps.end) taps.first = taps.end = 0;
  return taps;
}

/* The same for an output row, counted through the batch, as input rows are. */
static inline snug_taps snug_row_taps(const snug_window *window, int32_t row) {
  const int32_t image = row / window->y.out;
  snug_taps taps = snug_taps_at(&window->y, row - image * window->y.out);
  taps.origin += image * window->y.in;
  return taps;
}
