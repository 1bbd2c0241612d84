/* Resizes int8 images. Shares are in 1024ths, and ties go away from zero. */
#pragma once

#include "common/call.h"

/* An output row or column lies between two of the input's. The weights have one for each row of an image,
 * and then for each column. */
typedef struct {
  int32_t low, high;
  int32_t share; /* of `high` */
} snug_blend_tap;

/* The assembly knows this layout. */
typedef struct {
  const int8_t *upper, *lower;
  const snug_blend_tap *columns;
  int32_t lower_share, channels, width;
} snug_blend;

typedef void snug_blend_row(const snug_blend *blend, int8_t *output);

typedef struct {
  snug_blend_row *loop;
  int32_t in_height, out_height, out_width, channels;
} snug_bilinear_params;

void snug_bilinear(const snug_bilinear_params *p, const snug_call *call);
