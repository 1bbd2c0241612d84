/* A panel is the weights of as many output channels as one tile sums, or fewer: [depth, width]. What the
 * spare lanes of a narrow panel sum is dropped, and the last panel is followed by room for their loads. */
#pragma once

#include "common/block_sum.h"
#include "linear/f32x4.h"

enum { SNUG_F32X4_PANEL = SNUG_F32X4_VECTORS * SNUG_F32X4_LANES };

/* Adds `depth` products to each sum of `pixels` pixels. */
SNUG_TILE_FUNCTION void snug_f32x4_dot(snug_f32x4_sums sums[][SNUG_F32X4_VECTORS], int pixels,
                                       const snug_f32x4_value *const *inputs,
                                       const snug_f32x4_weight *weights, int32_t depth, int32_t width,
                                       const snug_f32x4_record *records, snug_f32x4_rule rule) {
  const snug_f32x4_weight *const end = weights + depth * width;
  const snug_f32x4_value *in[SNUG_F32X4_PIXELS];
  (void)records, (void)rule;
  SNUG_TILE_LOOP
  for (int i = 0; i < pixels; i++) in[i] = inputs[i];
  do {
    snug_f32x4_factors factors[SNUG_F32X4_VECTORS];
    SNUG_TILE_LOOP
    for (int v = 0; v < SNUG_F32X4_VECTORS; v++) {
      factors[v] = snug_f32x4_weights(weights + v * SNUG_F32X4_LANES, records + v * SNUG_F32X4_LANES);
    }
    SNUG_TILE_LOOP
    for (int i = 0; i < pixels; i++) {
      SNUG_TILE_LOOP
      for (int v = 0; v < SNUG_F32X4_VECTORS; v++)
        sums[i][v] = snug_f32x4_add(sums[i][v], factors[v], snug_f32x4_input(in[i], rule));
      in[i]++;
    }
    weights += width;
  } while (weights != end);
}

/* Adds some sums to others, and clears them. */
SNUG_TILE_FUNCTION void snug_f32x4_move_sums(snug_f32x4_sums to[][SNUG_F32X4_VECTORS],
                                             snug_f32x4_sums from[][SNUG_F32X4_VECTORS], int pixels) {
  const snug_f32x4_sums zero = {0};
  SNUG_TILE_LOOP
  for (int i = 0; i < pixels; i++) {
    SNUG_TILE_LOOP
    for (int v = 0; v < SNUG_F32X4_VECTORS; v++) to[i][v] += from[i][v], from[i][v] = zero;
  }
}

/* As snug_f32x4_dot(), from step `first` of a panel on. `sums` are those of `*block`, and `earlier` the rest.
 */
SNUG_TILE_FUNCTION void snug_f32x4_dot_in_blocks(
    snug_f32x4_sums sums[][SNUG_F32X4_VECTORS], snug_f32x4_sums earlier[][SNUG_F32X4_VECTORS], int32_t *block,
    int pixels, const snug_f32x4_value *const *inputs, const snug_f32x4_weight *panel, int32_t first,
    int32_t depth, int32_t width, const snug_f32x4_record *records, snug_f32x4_rule rule) {
  for (int32_t done = 0, run; done < depth; done += run) {
    const int32_t step = first + done, room = SNUG_BLOCK_PRODUCTS - step % SNUG_BLOCK_PRODUCTS;
    const snug_f32x4_value *in[SNUG_F32X4_PIXELS];
    SNUG_TILE_LOOP
    for (int i = 0; i < pixels; i++) in[i] = inputs[i] + done;
    if (step / SNUG_BLOCK_PRODUCTS != *block) snug_f32x4_move_sums(earlier, sums, pixels);
    *block = step / SNUG_BLOCK_PRODUCTS;
    run = depth - done < room ? depth - done : room;
    snug_f32x4_dot(sums, pixels, in, panel + (ptrdiff_t)step * width, run, width, records, rule);
  }
}

/* Writes the first `count` channels of one pixel. */
SNUG_TILE_FUNCTION void snug_f32x4_finish_panel(snug_f32x4_value *out, const snug_f32x4_sums *sums,
                                                int32_t count, const snug_f32x4_record *records,
                                                snug_f32x4_rule rule) {
  SNUG_TILE_LOOP
  for (int v = 0; v < SNUG_F32X4_VECTORS; v++) {
    const int at = v * SNUG_F32X4_LANES;
    if (at < count) snug_f32x4_finish(out + at, sums[v], count - at, records + at, rule);
  }
}
