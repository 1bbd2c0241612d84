#include "floats/blocks.h"

#include "common/block_sum.h"

static void snug_end_block(const snug_float_tile *tile, const snug_panels *p, int is_first) {
  for (int32_t i = 0; i < tile->pixels; i++) {
    float *earlier = snug_floats_after(tile->out, i * tile->out_step_bytes);
    float *latest = snug_floats_after(tile->latest, i * tile->out_step_bytes);
    for (int32_t c = 0; c < p->outputs; c++) {
      earlier[c] = is_first ? 0.0f : earlier[c] + latest[c];
      latest[c] = 0.0f;
    }
  }
}

void snug_tile_in_blocks(const snug_float_tile *tile, const snug_panels *p) {
  snug_tile_function *const run = snug_tile_for(p, tile->pixels);
  int32_t done_steps = tile->done_steps;
  snug_stretch piece;
  snug_float_tile part = *tile;
  part.stretches = &piece, part.end = &piece + 1;
  part.out = tile->latest, part.biases = NULL, part.done_steps = 1;

  if (done_steps == 0) snug_end_block(tile, p, 1);
  for (const snug_stretch *s = tile->stretches; s != tile->end; s++) {
    piece = *s;
    for (int32_t done = 0; done < s->steps; done += piece.steps) {
      piece.first_step = s->first_step + done;
      const int32_t within = piece.first_step % SNUG_BLOCK_PRODUCTS, room = SNUG_BLOCK_PRODUCTS - within;
      if (done_steps <= piece.first_step - within) snug_end_block(tile, p, 0);
      piece.steps = s->steps - done < room ? s->steps - done : room;
      part.offset_bytes = tile->offset_bytes + 4 * done;
      run(&part, p);
      done_steps = piece.first_step + piece.steps;
    }
  }
  if (tile->biases || done_steps == p->depth) snug_end_block(tile, p, 0);
  if (!tile->biases) return;
  part.end = part.stretches, part.out = tile->out, part.biases = tile->biases;
  run(&part, p);
}
