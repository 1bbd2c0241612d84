#pragma once

#include "helium/routine.h"

/* A 1x1 convolution without padding, or a dense layer. */
typedef struct {
  snug_routine *routine;
  snug_slices slices;
  int32_t width, output_row_bytes;
  int32_t input_height, output_height;
  int32_t row_stride; /* 0 if the layer reads every pixel, so that adjacent rows are one long row */
} snug_helium_pointwise_params;

void snug_helium_pointwise(const snug_helium_pointwise_params *p, const snug_call *call);
