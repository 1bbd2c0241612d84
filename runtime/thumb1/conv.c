#include "thumb1/conv.h"

typedef struct {
  const snug_thumb1_conv_params *params;
  const snug_call *call;
  int32_t image_row;     /* the first input row of its image */
  int32_t y, x, pixels;  /* of the output */
  int32_t first_input;   /* of the group */
  int32_t line, run, at; /* the next input of the window */
  snug_thumb1_move *move;
  int32_t pitch_bytes; /* from one pixel's place to the next */
  int32_t spread;      /* from one input's place to the next, in bytes */
  snug_thumb1_steps steps;
} snug_thumb1_patches;

/* A run of one pixel that starts at `start` in a row, and may reach beyond either end of it. */
static void snug_thumb1_move_clipped(snug_thumb1_patches *patches, const int8_t *row, int32_t start,
                                     uint8_t *to, int32_t bytes) {
  const int8_t *padding = (const int8_t *)patches->call->weights + patches->params->padding_offset;
  patches->steps.pixels = 1;
  while (bytes > 0) {
    const int32_t inside = patches->params->row_bytes - start;
    const int8_t *from = padding;
    int32_t part = bytes;
    if (row && start < 0) {
      part = snug_thumb1_min(bytes, -start);
    } else if (row && inside > 0) {
      part = snug_thumb1_min(bytes, inside);
      from = row + start;
    }
    patches->move(from, to, part, &patches->steps);
    start += part, bytes -= part, to += part * patches->spread;
  }
}

/* Moves the next inputs of every pixel, up to the end of a run. */
static inline void snug_thumb1_move_run(snug_thumb1_patches *patches, uint8_t *to, int32_t bytes) {
  const snug_thumb1_conv_params *p = patches->params;
  int32_t y = patches->y * p->window.y.stride - p->window.y.pad + patches->line * p->window.y.dilation;
  const int32_t offset = patches->first_input + patches->run * p->run_step_bytes + patches->at;
  for (int32_t left = patches->pixels, x = patches->x; left > 0; x = 0, y += p->window.y.stride) {
    const int8_t *row = NULL;
    if ((uint32_t)y < (uint32_t)p->window.y.in) row = snug_thumb1_row(patches->call, patches->image_row + y);
    int32_t start = offset + x * p->step_bytes, pixels = snug_thumb1_min(left, p->window.x.out - x);
    left -= pixels;
    for (int32_t count; pixels > 0; pixels -= count) {
      count = row && start >= 0 ? pixels : 0;
      while (count > 0 && start + (count - 1) * p->step_bytes + bytes > p->row_bytes) --count;
      if (count > 0) {
        patches->steps.pixels = count;
        patches->move(row + start, to, bytes, &patches->steps);
      } else {
        snug_thumb1_move_clipped(patches, row, start, to, bytes);
        count = 1;
      }
      start += count * p->step_bytes, to += count * patches->pitch_bytes;
    }
  }
}

/* It is kept apart so that its frame and a tile's are never both on the stack. */
__attribute__((noinline)) static void snug_thumb1_fill(snug_thumb1_patches *patches, uint32_t *panel,
                                                       int32_t words) {
  const snug_thumb1_conv_params *p = patches->params;
  uint8_t *const first = (uint8_t *)(p->copy ? panel + 2 * p->pixels * p->chunk_words : panel);
  uint8_t *to = first;
  for (int32_t left = 4 * words, bytes; left > 0 && patches->line < p->window.y.size; left -= bytes) {
    bytes = snug_thumb1_min(p->copy ? snug_thumb1_min(left, 32) : left, p->run_bytes - patches->at);
    snug_thumb1_move_run(patches, to, bytes);
    to += bytes * patches->spread;
    patches->at += bytes;
    if (patches->at < p->run_bytes) continue;
    patches->at = 0;
    if (++patches->run == p->runs) patches->run = 0, ++patches->line;
  }
  if (p->copy) {
    patches->steps.pixels = patches->pixels;
    patches->steps.from_bytes = patches->pitch_bytes, patches->steps.to_bytes = 8 * patches->pixels;
    p->widen((const int8_t *)first, panel, 4 * words, &patches->steps);
    patches->steps.from_bytes = p->step_bytes, patches->steps.to_bytes = patches->pitch_bytes;
  }
}

/* Takes from each sum what the zero point of its weights has added. */
__attribute__((noinline)) static void snug_thumb1_correct(int32_t *sums, const int32_t *totals,
                                                          const snug_thumb1_results *results) {
  const int8_t *zero_point = (const int8_t *)results->records + SNUG_THUMB1_ZERO_POINT_AT;
  const int32_t *const end = totals + results->pixels;
  for (; sums != results->sums_end; zero_point += SNUG_THUMB1_RECORD_BYTES) {
    const uint32_t factor = (uint32_t)*zero_point;
    for (const int32_t *total = totals; total != end; ++total, ++sums) {
      *sums = (int32_t)((uint32_t)*sums - factor * (uint32_t)*total);
    }
  }
}

void snug_thumb1_conv(const snug_thumb1_conv_params *p, const snug_call *call) {
  int32_t sums[SNUG_THUMB1_CONV_SUMS];
  uint32_t *const panel = p->panel_offset ? (uint32_t *)sums + p->panel_offset : (uint32_t *)call->scratch;
  snug_thumb1_patches patches;
  patches.params = p, patches.call = call;
  patches.move = p->copy ? p->copy : p->widen;
  patches.pitch_bytes = patches.steps.to_bytes = p->copy ? 4 * p->chunk_words : 8;
  patches.spread = 1, patches.steps.from_bytes = p->step_bytes;
  patches.image_row = patches.x = 0, patches.y = call->first_row;

  int8_t *output = call->output;
  for (int32_t left = call->row_count * p->window.x.out; left > 0; left -= patches.pixels) {
    if (patches.y >= p->window.y.out) {
      patches.image_row += patches.y / p->window.y.out * p->window.y.in;
      patches.y %= p->window.y.out;
    }
    const int32_t in_image = (p->window.y.out - patches.y) * p->window.x.out - patches.x;
    patches.pixels = snug_thumb1_min(snug_thumb1_min(left, in_image), p->pixels);
    if (!p->copy) patches.spread = 2 * patches.pixels, patches.steps.to_bytes = 8 * patches.pixels;
    patches.first_input = -p->window.x.pad * p->input_channels;

    for (int32_t channel = 0, in_group = 0; channel < p->output_channels;) {
      const int32_t channels = snug_thumb1_min(p->block_channels, p->group_outputs - in_group);
      int32_t *const sums_end = sums + channels * patches.pixels;
      patches.line = patches.run = patches.at = 0;
      for (int32_t done = 0; done < p->words; done += p->chunk_words) {
        const int32_t words = snug_thumb1_min(p->chunk_words, p->words - done);
        if (words < p->words || in_group == 0) snug_thumb1_fill(&patches, panel, words);
        const uint8_t *const weights = call->weights + 4 * done;
        snug_thumb1_product product = {
            weights + p->output_channels * SNUG_THUMB1_RECORD_BYTES + 4 * channel * p->words,
            sums,
            sums_end,
            panel,
            words,
            4 * (p->words - words),
            done};
        p->tiles[patches.pixels - 1](&product);
        if (p->ones_offset && in_group == 0) {
          product.weights = weights + p->ones_offset;
          product.sums = sums + p->block_channels * patches.pixels;
          product.sums_end = product.sums + patches.pixels;
          p->tiles[patches.pixels - 1](&product);
        }
      }
      const snug_thumb1_results results = {sums_end, call->weights + channel * SNUG_THUMB1_RECORD_BYTES,
                                           patches.pixels, p->output_channels};
      if (p->ones_offset) snug_thumb1_correct(sums, sums + p->block_channels * patches.pixels, &results);
      p->finish(sums, output + channel, &results);
      channel += channels;
      in_group += channels;
      if (in_group == p->group_outputs) in_group = 0, patches.first_input += p->group_inputs;
    }

    output += patches.pixels * p->output_channels;
    for (patches.x += patches.pixels; patches.x >= p->window.x.out; ++patches.y) patches.x -= p->window.x.out;
  }
}
