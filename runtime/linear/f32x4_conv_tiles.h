#pragma once

#include "linear/f32x4_panel.h"
#include "linear/tile.h"

/* A convolution, a transposed one, or a dense layer.
 * Weights: a line of zeros; a record for each output channel; then each group's panels. */
typedef struct {
  snug_tiling tiling;
  int32_t groups, group_inputs, group_outputs, panel_width;
  int32_t pixel_step; /* between pixels that use the same taps */
  uint32_t records;   /* offset */
  snug_f32x4_rule rule;
} snug_f32x4_conv_params;

/* Every output channel of a tile. `pixels` is a constant, and the tile's first pixel stands
 * in for any that it lacks. */
SNUG_TILE_FUNCTION void snug_f32x4_conv_tile(const snug_f32x4_conv_params *p, const snug_call *call,
                                             snug_tile *tile, int pixels) {
  const int32_t taps = p->tiling.window.y.size * p->tiling.window.x.size;
  const int32_t depth = p->group_inputs, width = p->panel_width, channels = p->groups * p->group_outputs;
  const snug_f32x4_record *records = (const void *)(call->weights + p->records);
  const snug_f32x4_weight *panel = (const void *)(records + channels);
  snug_f32x4_value *out = (snug_f32x4_value *)call->output + tile->first_pixel * channels;
  const snug_f32x4_sums zero = {0};

  tile->first_tap = -1;
  for (int32_t group = 0; group < p->groups; group++) {
    for (int32_t left = p->group_outputs; left > 0; left -= width, panel += taps * depth * width) {
      snug_f32x4_sums sums[SNUG_F32X4_PIXELS][SNUG_F32X4_VECTORS];
      SNUG_TILE_LOOP
      for (int i = 0; i < pixels; i++) {
        SNUG_TILE_LOOP
        for (int v = 0; v < SNUG_F32X4_VECTORS; v++) sums[i][v] = zero;
      }
      for (int32_t tap = 0; tap < taps; tap = tile->end_tap) {
        if (tile->first_tap != tap) snug_list_stretches(&p->tiling, call, tile, tap);
        for (const snug_tile_stretch *s = tile->stretches; s != tile->stretches + tile->count; s++) {
          const snug_f32x4_value *inputs[SNUG_F32X4_PIXELS];
          SNUG_TILE_LOOP
          for (int i = 0; i < pixels; i++) {
            inputs[i] =
                (const snug_f32x4_value *)(const void *)s->inputs[i < tile->pixels ? i : 0] + group * depth;
          }
          snug_f32x4_dot(sums, pixels, inputs, panel + s->tap * depth * width, s->taps * depth, width,
                         records, p->rule);
        }
      }
      const int32_t count = left < width ? left : width;
      const snug_f32x4_rule rule = p->rule;
      SNUG_TILE_LOOP
      for (int i = 0; i < pixels; i++) {
        if (i < tile->pixels)
          snug_f32x4_finish_panel(out + i * p->pixel_step * channels, sums[i], count, records, rule);
      }
      out += count;
      records += count;
    }
  }
}

SNUG_TILE_FUNCTION void snug_f32x4_conv_tiles(const snug_f32x4_conv_params *p, const snug_call *call) {
  const int32_t end = call->row_count * p->tiling.window.x.out, step = p->pixel_step;
  snug_tile tile;
  tile.pixel_step = step;
  for (int32_t phase = 0; phase < step && phase < end; phase++) {
    tile.first_pixel = phase;
    for (int32_t left = (end - 1 - phase) / step + 1; left > 0; left -= tile.pixels) {
      if (2 * left > SNUG_F32X4_PIXELS && left > 1) {
        tile.pixels = left < SNUG_F32X4_PIXELS ? left : SNUG_F32X4_PIXELS;
        snug_f32x4_conv_tile(p, call, &tile, SNUG_F32X4_PIXELS);
      } else {
        tile.pixels = 1;
        snug_f32x4_conv_tile(p, call, &tile, 1);
      }
      tile.first_pixel += tile.pixels * step;
    }
  }
}
