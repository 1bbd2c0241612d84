/* A 3x3 convolution by Winograd's F(2x2, 3x3), exact in integers. A tile is 2x2 outputs. The inputs of a
 * batch of tiles are transformed once. Then, for each four output channels, so are the filters. */
#pragma once

#include "common/window.h"
#include "dsp/cpu.h"

/* Two tiles' inputs are interleaved word by word. */
typedef void snug_dsp_winograd_inputs(uint32_t *transformed, const int8_t *const rows[4]);
typedef void snug_dsp_winograd_filters(uint32_t *transformed, const uint8_t *weights);
typedef void snug_dsp_winograd_products(uint32_t *filters_and_sums, const uint32_t *inputs);
typedef void snug_dsp_winograd_outputs(const uint32_t *sums, const uint8_t *constants, int8_t *top,
                                       int8_t *bottom);

typedef struct {
  snug_window window;
  snug_dsp_winograd_inputs *transform_inputs;
  snug_dsp_winograd_filters *transform_filters;
  snug_dsp_winograd_products *multiply;
  snug_dsp_winograd_outputs *transform_outputs;
  int32_t input_channels, output_channels, zero_point;
  int32_t most_tiles; /* in a batch; even */
} snug_dsp_winograd_params;

void snug_dsp_winograd(const snug_dsp_winograd_params *params, const snug_call *call);
