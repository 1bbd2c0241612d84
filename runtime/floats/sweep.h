/* Takes tiles along one axis of a convolution: the columns of an image, or the rows of a signal.
 *
 * A tap that no pixel of a tile needs is left out, and a pixel whose tap misses the image reads zeros. Away
 * from the border, one list of stretches serves tile after tile. */
#pragma once

#include "common/window.h"
#include "floats/tile.h"

enum { SNUG_LISTED_STRETCHES = 9 };

/* Weights: the zeros; the biases; any scales; and each group's panels. */
typedef struct {
  snug_panels panels;
  snug_window window;
  int32_t transposed; /* input index i adds to outputs i * stride - pad + tap * dilation */
  int32_t joins;      /* neighbouring taps read neighbouring steps */
  int32_t tap_steps, groups, group_bytes;
  int32_t out_bytes; /* of a pixel */
  uint32_t biases_offset, panels_offset;
} snug_float_conv_params, snug_float_signal_params;

#define SNUG_NO_SOURCE INT32_MIN

/* The input index that a tap takes to an output index. It may lie outside the image. */
static inline int32_t snug_source_of(const snug_axis *axis, int32_t transposed, int32_t index, int32_t tap) {
  if (!transposed) return index * axis->stride - axis->pad + tap * axis->dilation;
  const int32_t strided = index + axis->pad - tap * axis->dilation;
  return strided % axis->stride == 0 ? strided / axis->stride : SNUG_NO_SOURCE;
}

static inline void snug_move_by_groups(const snug_float_conv_params *p, snug_float_tile *tile,
                                       int32_t groups) {
  tile->weights += groups * p->group_bytes;
  tile->offset_bytes += groups * 4 * p->tap_steps;
  tile->out += groups * p->panels.outputs;
  if (tile->biases) tile->biases += groups * p->panels.outputs;
  if (p->panels.in_blocks) tile->latest += groups * p->panels.outputs;
}

/* The tile is that of the first group, before and after. */
SNUG_TILE_FUNCTION void snug_run_groups(const snug_float_conv_params *p, snug_tile_function *run,
                                        snug_float_tile *tile) {
  run(tile, &p->panels);
  if (p->groups == 1) return;
  for (int32_t group = 1; group < p->groups; group++) {
    snug_move_by_groups(p, tile, 1);
    run(tile, &p->panels);
  }
  snug_move_by_groups(p, tile, 1 - p->groups);
}

/* Makes `count` pixels from `index` on, in output row `row` of the image whose first input row is `top`.
 * Those of a transposed convolution are a stride apart, and so use the same taps. */
SNUG_TILE_FUNCTION void snug_sweep(const snug_float_conv_params *p, const snug_call *call, int32_t top,
                                   int32_t row, int32_t index, int32_t count, float *out, int is_signal) {
  const snug_axis *y = &p->window.y, *along = is_signal ? y : &p->window.x;
  const int32_t index_step = p->transposed ? along->stride : 1, spacing = p->transposed ? 1 : along->stride;
  const int32_t pixel_bytes = p->panels.pixel_bytes;
  snug_stretch list[SNUG_LISTED_STRETCHES];
  snug_float_tile tile = {
      list, list,         call->weights + p->panels_offset, out, index_step * p->out_bytes, 0, 0, NULL,
      0,    call->scratch};

  for (;;) {
    snug_tile_function *const run = snug_size_tile(&tile, &p->panels, count);
    const int32_t pixels = tile.pixels;
    int32_t room = INT32_MAX; /* the input pixels by which the list may be moved on */
    snug_stretch *stretch = list;
    tile.offset_bytes = tile.done_steps = 0;
    for (int32_t ty = 0; ty < (is_signal ? 1 : y->size); ty++) {
      const int8_t *line = NULL;
      if (!is_signal) {
        const int32_t source = snug_source_of(y, p->transposed, row, ty);
        if ((uint32_t)source >= (uint32_t)y->in) continue;
        line = snug_row(call, 0, top + source);
      }
      for (int32_t tap = 0, taps; tap < along->size; tap += taps) {
        int32_t source = snug_source_of(along, p->transposed, index, tap), adjacent = 0, least = INT32_MAX;
        const int8_t *input = NULL;
        taps = p->joins ? along->size - tap : 1;
        if (source == SNUG_NO_SOURCE) continue;
        if (stretch == list + SNUG_LISTED_STRETCHES) {
          tile.end = stretch, tile.biases = NULL;
          snug_run_groups(p, run, &tile);
          tile.done_steps = stretch[-1].first_step + stretch[-1].steps;
          stretch = list, room = 0;
        }
        for (int32_t i = 0; i < pixels; i++, source += spacing, adjacent -= spacing) {
          if (adjacent > 0) {
            input += spacing * pixel_bytes;
          } else if ((uint32_t)source < (uint32_t)along->in) {
            input = is_signal ? snug_row(call, 0, top + source) : line + source * pixel_bytes;
            adjacent = along->in - source;
            if (is_signal) adjacent = snug_adjacent_rows(call, 0, top + source, adjacent);
          } else {
            stretch->inputs[i] = call->weights;
            if (source < 0 && -source < taps) taps = -source;
            room = 0;
            continue;
          }
          stretch->inputs[i] = input;
          least = adjacent < least ? adjacent : least;
        }
        if (!input) continue;
        taps = least < taps ? least : taps;
        room = least - taps < room ? least - taps : room;
        stretch->first_step = (ty * along->size + tap) * p->tap_steps;
        stretch++->steps = taps * p->tap_steps;
      }
    }

    tile.end = stretch, tile.biases = (const void *)(call->weights + p->biases_offset);
    for (;;) {
      snug_run_groups(p, run, &tile);
      count -= pixels, index += pixels * index_step, room -= pixels * spacing;
      if (count == 0) return;
      tile.out = snug_floats_after(tile.out, pixels * tile.out_step_bytes);
      if (count < pixels || room < 0) break;
      tile.offset_bytes += pixels * spacing * pixel_bytes;
    }
  }
}

void snug_float_conv(const snug_float_conv_params *p, const snug_call *call);

/* Where each row is one pixel. */
void snug_float_signal(const snug_float_signal_params *p, const snug_call *call);
