/* Walks the output pixels of a convolution in pairs, which run on from one row into the next. */
#pragma once

#include "common/window.h"
#include "dsp/product.h"

/* Where the window of one output pixel lies. */
typedef struct {
  snug_taps y;
  int32_t x;
} snug_dsp_place;

typedef struct {
  snug_dsp_pass pass;
  const snug_call *call;
  snug_dsp_place a, b;
  unsigned paired : 1; /* if not, b repeats a */
  signed group : 31;
} snug_dsp_places;

/* `sums` has room for the totals, and two pixels of a block. */
static inline void snug_dsp_walk(const snug_dsp_product *product, const snug_window *window, int32_t groups,
                                 snug_dsp_fill *fill, const snug_call *call, int32_t *sums) {
  snug_dsp_places places;
  places.pass = snug_dsp_whole_pass(product, call->scratch, sums + SNUG_DSP_TOTALS);
  places.call = call;
  places.paired = 1;
  int8_t *output = call->output;
  int waiting = 0; /* places.a has no partner yet */
  for (int32_t row = call->first_row, end_row = row + call->row_count; row < end_row; ++row) {
    places.b.y = snug_row_taps(window, row);
    places.b.x = -window->x.pad;
    for (int32_t left = window->x.out; left > 0; --left, places.b.x += window->x.stride) {
      if (!waiting) {
        places.a = places.b;
        waiting = 1;
        if (left > 1 || row + 1 < end_row) continue;
        places.paired = 0;
      }
      waiting = 0;
      const uint8_t *weights = call->weights;
      for (places.group = 0;;) {
        snug_dsp_multiply(product, places.paired ? &product->pair : &product->single, fill, &places,
                          &places.pass, weights, output + places.group * product->channels);
        if (++places.group == groups) break;
        weights += (product->channels + 3) / 4 * product->tile_bytes;
      }
      output += 2 * product->pixel_bytes;
    }
  }
}
