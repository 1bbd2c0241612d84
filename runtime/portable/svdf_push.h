#pragma once

#include "portable/svdf.h"
#include "portable/tile_product.h"

/* Weights: each filter's 32-bit share of the input's zero point, then the stage's. Scratch: a tile's sums. */
typedef struct {
  snug_svdf size;
  int32_t tile_filters;
  snug_multiplier multiplier;
  int32_t zero_point;
  snug_stage product;
} snug_svdf_push_params;

void snug_svdf_push(const snug_svdf_push_params *p, const snug_call *call);
