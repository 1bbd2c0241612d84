#pragma once

#include "common/scan.h"
#include "s16/runs.h"

/* A larger window keeps the pointers to its rows, and then its hops, in scratch. */
enum { SNUG_S16_STACK_ROWS = 10, SNUG_S16_STACK_HOPS = 17 };

/* A 16x8 convolution, depthwise or not, or a dense layer. It reads its input in place. Runs outside the image
 * are skipped, or else read from the zero points that follow the weights. */
typedef struct {
  snug_scan scan;
  snug_runs inner;
  snug_runs edge;         /* for windows that lack columns; with no routine, they are copied into a patch */
  int32_t padding_offset; /* of those zero points, in the weights */
  int32_t padded_pixels;  /* the longest stretch that they serve; 0 if there are none */
  int32_t list_words;     /* at the start of scratch, if the stack cannot hold them; else 0 */
  int32_t patch_words;    /* which follow */
  uint32_t zero_points;   /* two, to fill a word of the patch */
} snug_s16_conv_params;

void snug_s16_conv(const snug_s16_conv_params *p, const snug_call *call);
