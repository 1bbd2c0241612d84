#pragma once

#include "common/window.h"
#include "thumb1/routines.h"

enum { SNUG_THUMB1_MOST_LINES = 24, SNUG_THUMB1_DEPTHWISE_SUMS = 48 };

/* The lines of a window that are not padding, for some channels. The assembly knows this layout. */
typedef struct {
  const uint8_t *weights;
  int32_t step_bytes; /* from one input pixel to the next */
  int32_t *sums, *sums_end;
  const int8_t *const *rows; /* up to a NULL */
  int32_t offset_bytes;      /* in each row, of the pixel before the first that is read */
  int32_t skip_bytes;        /* of weights, from one channel's last line to the next one's first */
} snug_thumb1_lines;
typedef void snug_thumb1_slide(const snug_thumb1_lines *lines);

/* A few neighbouring outputs. Their routine leaves out the columns that are padding. */
typedef struct {
  snug_thumb1_slide *slide;
  int32_t repeats, pixels, block_channels;
  int32_t offset_bytes, repeat_bytes; /* in an input row */
} snug_thumb1_segment;

/* Weights: the records, and then the filters. */
typedef struct {
  snug_thumb1_finish *finish;
  const snug_thumb1_segment *segments; /* of one output row, up to one that repeats 0 times */
  int32_t input_channels, channels;
  int32_t group_channels; /* the outputs of one input channel if it has several, or else all of them */
  int32_t filter_bytes, line_bytes;
  snug_axis y;
} snug_thumb1_depthwise_params;

void snug_thumb1_depthwise(const snug_thumb1_depthwise_params *p, const snug_call *call);
