#pragma once

#include "common/fixed_point.h"

/* Resizes by copying pixels. Weights: the 32-bit input index of each output row of an image, then of each
 * column. */
typedef struct {
  int32_t in_height, out_height, out_width, pixel_bytes;
} snug_nearest_params;

void snug_nearest(const snug_nearest_params *p, const snug_call *call);
