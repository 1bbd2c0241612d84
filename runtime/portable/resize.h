#pragma once

#include "common/fixed_point.h"

/* Weights: for each output row of an image, then for each column, three 32-bit values: the two
 * input indices that it lies between, and the share of the second in 1024ths. */
typedef struct {
  int32_t in_height, out_height, out_width, pixel_bytes;
  int32_t interpolates;
} snug_resize_params;

void snug_resize(const snug_resize_params *p, const snug_call *call);
