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
