/* A tile function in C, for panels of any width. With one lane, each sum takes its products in order. */
#pragma once

#include "floats/tile.h"

/* The vectors that a tile of several pixels sums at once, and one of a single pixel. */
#ifdef SNUG_HELIUM_LANES
enum { SNUG_TILE_VECTORS = 1, SNUG_WIDE_VECTORS = 4 };
#elif defined(SNUG_NEON_LANES)
enum { SNUG_TILE_VECTORS = 4, SNUG_WIDE_VECTORS = 8 };
#else
enum { SNUG_TILE_VECTORS = SNUG_LANES == 1 ? 4 : 2, SNUG_WIDE_VECTORS = SNUG_LANES == 16 ? 4 : 8 };
#endif

/* Some channels of a panel, from the group's channel `first` on. */
typedef struct {
  const uint8_t *weights;
  int32_t step_bytes, first;
  snug_tile_form form;
  int is_hybrid;
} snug_channels;

SNUG_TILE_FUNCTION const float *snug_stretch_input(const snug_float_tile *tile, const snug_stretch *s,
                                                   int i) {
  return (const void *)((const uint8_t *)s->inputs[i < tile->pixels ? i : 0] + tile->offset_bytes);
}

/* `pixels` and `vectors` are constants, and the first pixel stands in for any that the tile lacks. Each
 * vector has `count` channels. */
SNUG_TILE_FUNCTION void snug_sum_channels(const snug_float_tile *tile, const snug_panels *p, snug_channels c,
                                          int pixels, int vectors, int32_t count) {
  const int is_depthwise = c.form == SNUG_DEPTHWISE_TILE;
  const int32_t input_step = is_depthwise ? p->pixel_bytes / 4 : 1;
  snug_lanes sums[SNUG_FLOAT_PIXELS][SNUG_WIDE_VECTORS];
  SNUG_TILE_LOOP
  for (int i = 0; i < pixels; i++) {
    const float *out =
        snug_floats_after(tile->out, (i < tile->pixels ? i : 0) * tile->out_step_bytes) + c.first;
    SNUG_TILE_LOOP
    for (int v = 0; v < vectors; v++)
      sums[i][v] = tile->done_steps ? snug_load_floats(out + v * SNUG_LANES, count) : snug_splat(0.0f);
  }
  for (const snug_stretch *s = tile->stretches; s != tile->end; s++) {
    const uint8_t *weights = c.weights + (ptrdiff_t)s->first_step * c.step_bytes;
    const uint8_t *const end = weights + (ptrdiff_t)s->steps * c.step_bytes;
    const float *in[SNUG_FLOAT_PIXELS];
    ptrdiff_t at = is_depthwise ? c.first : 0;
    SNUG_TILE_LOOP
    for (int i = 0; i < pixels; i++) in[i] = snug_stretch_input(tile, s, i);
    do {
      snug_lanes factors[SNUG_WIDE_VECTORS];
      SNUG_TILE_LOOP
      for (int v = 0; v < vectors; v++) {
        factors[v] =
            c.is_hybrid ? snug_widen_lanes((const int8_t *)weights + v * SNUG_LANES)
                        : snug_load_floats((const float *)(const void *)weights + v * SNUG_LANES, SNUG_LANES);
      }
      SNUG_TILE_LOOP
      for (int i = 0; i < pixels; i++) {
        SNUG_TILE_LOOP
        for (int v = 0; v < vectors; v++) {
          sums[i][v] = is_depthwise ? snug_add_product(sums[i][v], factors[v],
                                                       snug_load_floats(in[i] + at + v * SNUG_LANES, count))
                                    : snug_add_multiple(sums[i][v], factors[v], in[i][at]);
        }
      }
      at += input_step;
      weights += c.step_bytes;
    } while (weights != end);
  }
  float *const out = tile->out + c.first;
  const int32_t out_step_bytes = tile->out_step_bytes, real_pixels = tile->pixels;
  SNUG_TILE_LOOP
  for (int i = 0; i < pixels; i++) {
    if (i >= real_pixels) continue;
    SNUG_TILE_LOOP
    for (int v = 0; v < vectors; v++)
      snug_store_floats(snug_floats_after(out, i * out_step_bytes) + v * SNUG_LANES, sums[i][v], count);
  }
}

SNUG_TILE_FUNCTION void snug_sum_panels(const snug_float_tile *tile, const snug_panels *p,
                                        snug_tile_form form, int is_hybrid, int pixels) {
  const int32_t weight_bytes = is_hybrid ? 1 : 4;
  const uint8_t *panel = tile->weights;
  for (int32_t first = 0; first < p->outputs; first += p->width, panel += p->panel_bytes) {
    const int32_t width = p->outputs - first < p->width ? p->outputs - first : p->width;
    for (int32_t done = 0, count; done < width; done += count) {
      const snug_channels c = {panel + done * weight_bytes, width * weight_bytes, first + done, form,
                               is_hybrid};
      if (pixels == 1 && width - done >= SNUG_WIDE_VECTORS * SNUG_LANES) {
        count = SNUG_WIDE_VECTORS * SNUG_LANES;
        snug_sum_channels(tile, p, c, pixels, SNUG_WIDE_VECTORS, SNUG_LANES);
      } else if (width - done >= SNUG_TILE_VECTORS * SNUG_LANES) {
        count = SNUG_TILE_VECTORS * SNUG_LANES;
        snug_sum_channels(tile, p, c, pixels, SNUG_TILE_VECTORS, SNUG_LANES);
#ifdef SNUG_NEON_LANES
      } else if (width - done >= 2 * SNUG_LANES) {
        count = 2 * SNUG_LANES;
        snug_sum_channels(tile, p, c, pixels, 2, SNUG_LANES);
#endif
      } else {
        count = SNUG_LANES;
        snug_sum_channels(tile, p, c, pixels, 1, width - done);
      }
    }
  }
}

/* Each channel is a panel. */
static inline void snug_sum_dots(const snug_float_tile *tile, const snug_panels *p) {
  for (int i = 0; i < tile->pixels; i += 2) {
    const float *panel = (const void *)tile->weights;
    for (int32_t channel = 0; channel < p->outputs; channel++, panel += p->depth) {
      float *out = snug_floats_after(tile->out, i * tile->out_step_bytes) + channel;
      float *next = i + 1 < tile->pixels ? snug_floats_after(out, tile->out_step_bytes) : out;
      snug_lanes sums = snug_load_floats(tile->done_steps ? out : &(const float){0.0f}, 1);
      snug_lanes next_sums = snug_load_floats(tile->done_steps ? next : &(const float){0.0f}, 1);
      for (const snug_stretch *s = tile->stretches; s != tile->end; s++) {
        const float *in = snug_stretch_input(tile, s, i), *next_in = snug_stretch_input(tile, s, i + 1);
        SNUG_FOR_LANES(k, n, s->steps, {
          const snug_lanes factors = snug_load_floats(panel + s->first_step + k, n);
          sums = snug_add_product(sums, factors, snug_load_floats(in + k, n));
          next_sums = snug_add_product(next_sums, factors, snug_load_floats(next_in + k, n));
        });
      }
      *next = snug_sum_of_lanes(next_sums);
      *out = snug_sum_of_lanes(sums);
    }
  }
}

SNUG_TILE_FUNCTION void snug_finish_tile(const snug_float_tile *tile, const snug_panels *p, int is_hybrid) {
  const float *biases = tile->biases;
  if (!biases) return;
  const float *scales = biases + p->scales_bytes / 4;
  const snug_f32_range range = p->range;
  const int32_t outputs = p->outputs, pixels = tile->pixels, out_step_bytes = tile->out_step_bytes;
  const int clamps = SNUG_LANES > 4 || range.min > -INFINITY || range.max < INFINITY;
  for (int32_t i = 0; i < pixels; i++) {
    float *out = snug_floats_after(tile->out, i * out_step_bytes);
    SNUG_FOR_LANES(c, n, outputs, {
      snug_lanes x = snug_load_floats(out + c, n);
      if (is_hybrid) x *= snug_load_floats(scales + c, n);
      x += snug_load_floats(biases + c, n);
      snug_store_floats(out + c, clamps ? snug_clip_lanes(x, range.min, range.max) : x, n);
    });
  }
}

SNUG_TILE_FUNCTION void snug_plain_tile(const snug_float_tile *tile, const snug_panels *p,
                                        snug_tile_form form, int is_hybrid) {
  if (tile->pixels > SNUG_FLOAT_PIXELS / 2) {
    snug_sum_panels(tile, p, form, is_hybrid, SNUG_FLOAT_PIXELS);
  } else if (tile->pixels > 1) {
    snug_sum_panels(tile, p, form, is_hybrid, SNUG_FLOAT_PIXELS / 2);
  } else {
    snug_sum_panels(tile, p, form, is_hybrid, 1);
  }
  snug_finish_tile(tile, p, is_hybrid);
}

snug_tile_function snug_ordinary_tile, snug_depthwise_tile, snug_dot_tile;
snug_tile_function snug_hybrid_ordinary_tile, snug_hybrid_depthwise_tile;
