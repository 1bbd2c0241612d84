#include "linear/tile.h"

/* The input index that a tap takes to an output index, or -1. */
static inline int32_t snug_tap_source(const snug_axis *axis, int32_t transposed, int32_t index, int32_t tap) {
  int32_t source;
  if (transposed) {
    const int32_t strided = index + axis->pad - tap * axis->dilation;
    source = strided % axis->stride == 0 ? strided / axis->stride : -1;
  } else {
    source = index * axis->stride - axis->pad + tap * axis->dilation;
  }
  return (uint32_t)source < (uint32_t)axis->in ? source : -1;
}

void snug_list_stretches(const snug_tiling *tiling, const snug_call *call, snug_tile *tile, int32_t tap) {
  const snug_axis *y = &tiling->window.y, *x = &tiling->window.x;
  const int32_t pixels = tile->pixels, transposed = tiling->transposed;
  int32_t rows[SNUG_MOST_TILE_PIXELS], tops[SNUG_MOST_TILE_PIXELS], columns[SNUG_MOST_TILE_PIXELS];
  int32_t taps = tiling->joins ? x->size : 1;
  for (int32_t i = 0; i < pixels; i++) {
    const int32_t pixel = tile->first_pixel + i * tile->pixel_step, row = call->first_row + pixel / x->out;
    rows[i] = row % y->out;
    tops[i] = row / y->out * y->in;
    columns[i] = pixel % x->out;
    if (taps > 1 && (uint32_t)(columns[i] * x->stride - x->pad) > (uint32_t)(x->in - taps)) taps = 1;
  }

  snug_tile_stretch *stretch = tile->stretches, *const end = stretch + SNUG_MOST_STRETCHES;
  tile->first_tap = tap;
  for (int32_t ty = tap / x->size; ty < y->size && stretch != end; ty++) {
    const int8_t *lines[SNUG_MOST_TILE_PIXELS];
    for (int32_t i = 0; i < pixels; i++) {
      if (i > 0 && rows[i] == rows[i - 1] && tops[i] == tops[i - 1]) {
        lines[i] = lines[i - 1];
      } else {
        const int32_t source = snug_tap_source(y, transposed, rows[i], ty);
        lines[i] = source < 0 ? NULL : snug_row(call, 0, tops[i] + source);
      }
    }
    for (int32_t tx = tap - ty * x->size; tx < x->size && stretch != end; tx += taps, tap += taps) {
      int32_t reads_image = 0;
      for (int32_t i = 0; i < pixels; i++) {
        const int32_t source = lines[i] ? snug_tap_source(x, transposed, columns[i], tx) : -1;
        stretch->inputs[i] =
            source < 0 ? (const int8_t *)call->weights : lines[i] + source * tiling->pixel_bytes;
        reads_image |= source >= 0;
      }
      stretch->tap = tap;
      stretch->taps = taps;
      stretch += reads_image;
    }
  }
  tile->end_tap = tap;
  tile->count = (int32_t)(stretch - tile->stretches);
}
