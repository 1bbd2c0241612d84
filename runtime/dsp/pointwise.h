/* A 1x1 convolution without padding. Pairs of pixels run on from one row into the next. */
#pragma once

#include "dsp/product.h"

typedef struct {
  snug_dsp_product product;
  int32_t overlap;
  int32_t input_height, output_height, output_width;
  int32_t row_stride;
  int32_t step_bytes; /* between the input pixels of neighbouring outputs */
  int32_t flat;       /* every input pixel has its output, so adjacent rows are one long row */
} snug_dsp_pointwise_params;

void snug_dsp_pointwise(const snug_dsp_pointwise_params *params, const snug_call *call);
