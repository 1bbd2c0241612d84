#pragma once

#include "floats/tile.h"

/* A dense layer, or a convolution of single pixels. Weights: the biases, any scales, and the panels. */
typedef struct {
  snug_panels panels;
  int32_t row_pixels;
  uint32_t panels_offset;
} snug_float_pointwise_params;

void snug_float_pointwise(const snug_float_pointwise_params *p, const snug_call *call);
