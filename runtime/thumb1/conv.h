#pragma once

#include "common/window.h"
#include "thumb1/routines.h"

enum { SNUG_THUMB1_MOST_PIXELS = 6, SNUG_THUMB1_CONV_SUMS = 48 };

/* A tile is a few pixels. Their inputs go into the panel a chunk at a time, for a block of channels.
 * Weights: the records, the filters, any ones, and if any tap is padding, one run of inputs at the zero
 * point. */
typedef struct {
  int32_t pixels, words, chunk_words, block_channels;
  int32_t input_channels, output_channels;
  int32_t group_inputs, group_outputs;
  int32_t row_bytes, step_bytes;           /* of the input; a step is from one window to the next */
  int32_t runs, run_bytes, run_step_bytes; /* of adjacent inputs, in one line of a window */
  int32_t ones_offset; /* unless it is 0, weights have zero points, and a filter of ones totals the inputs */
  int32_t padding_offset;
  int32_t panel_offset; /* unless it is 0, the panel is not in scratch but after so many sums */
  snug_thumb1_move *widen;
  snug_thumb1_move *copy; /* unless it is NULL, runs are not whole words, and are first put together */
  snug_thumb1_finish *finish;
  snug_window window;
  snug_thumb1_tile *tiles[SNUG_THUMB1_MOST_PIXELS]; /* for one pixel, two, and so on */
} snug_thumb1_conv_params;

void snug_thumb1_conv(const snug_thumb1_conv_params *p, const snug_call *call);
