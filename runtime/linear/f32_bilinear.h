#pragma once

#include "linear/f32.h"

/* An output row or column lies between two of the input's. */
typedef struct {
  int32_t low, high;
  snug_f32_number share; /* of `high`; for integers, in 1024ths */
} snug_f32_between;

/* Weights: a snug_f32_between for each output row of an image, then for each column. */
typedef struct {
  int32_t in_height, out_height, out_width, channels;
  snug_f32_range range;
} snug_f32_bilinear_params;

void snug_f32_bilinear(const snug_f32_bilinear_params *p, const snug_call *call);
