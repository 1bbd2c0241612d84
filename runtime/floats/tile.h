/* Sums of products of floats, a tile at a time: a few pixels, by all the output channels of a group.
 * A driver lists where the pixels' inputs lie, and a tile function, in C or assembly, does the arithmetic.
 *
 * The weights are in panels of a few channels, each [depth, width], and the last may be narrower. They are
 * floats, or int8 in a hybrid layer, and are followed by room for the loads of spare lanes. */
#pragma once

#include "linear/f32.h"
#include "typed/lanes.h"

enum { SNUG_FLOAT_PIXELS = SNUG_LANES == 16 ? 8 : SNUG_LANES == 8 ? 6 : 4 };

/* How vectors lie. An ordinary tile gives one input to every channel, and a depthwise one has an input for
 * each. A dot tile is for so few channels that its vectors run along the depth. */
typedef enum { SNUG_ORDINARY_TILE, SNUG_DEPTHWISE_TILE, SNUG_DOT_TILE } snug_tile_form;

/* Steps along the depth whose inputs are adjacent. */
typedef struct {
  int32_t first_step, steps;
  const void *inputs[SNUG_FLOAT_PIXELS];
} snug_stretch;

/* Assembly knows the places of the members, in these two as in a stretch. */
typedef struct {
  const snug_stretch *stretches, *end;
  const uint8_t *weights;
  float *out;
  int32_t out_step_bytes; /* from one pixel to the next */
  int32_t offset_bytes;   /* is added to every input's address */
  int32_t done_steps;     /* unless it is 0, `out` has the sums up to that step, and they go on */
  const float *biases;    /* if NULL, the sums are left as they are */
  int32_t pixels;
  float *latest; /* for sums in blocks */
} snug_float_tile;

typedef struct snug_panels snug_panels;
typedef void snug_tile_function(const snug_float_tile *tile, const snug_panels *p);

struct snug_panels {
  int32_t whole_bytes;  /* of one pixel's output, from all panels but a narrower last one */
  int32_t panel_bytes;  /* from one panel to the next */
  int32_t pixel_bytes;  /* of the input */
  int32_t scales_bytes; /* from a bias to its scale, in a hybrid layer; else 0 */
  int32_t outputs, width, depth, most_pixels;
  snug_tile_form form;
  snug_f32_range range;
  snug_tile_function *tiles[4];  /* for 1, 2, 3 and more pixels; the third may be NULL */
  snug_tile_function *in_blocks; /* if set, it comes between the driver and those */
};

static inline snug_tile_function *snug_tile_for(const snug_panels *p, int32_t pixels) {
  return p->tiles[(pixels < 4 ? pixels : 4) - 1];
}

/* Gives the tile as many of `pixels` as it can take, and returns the function to call. */
static inline snug_tile_function *snug_size_tile(snug_float_tile *tile, const snug_panels *p,
                                                 int32_t pixels) {
  pixels = pixels < p->most_pixels ? pixels : p->most_pixels;
  tile->pixels = pixels == 3 && !p->tiles[2] ? 2 : pixels;
  return p->in_blocks ? p->in_blocks : snug_tile_for(p, tile->pixels);
}

static inline float *snug_floats_after(float *at, int32_t bytes) { return (void *)((uint8_t *)at + bytes); }
