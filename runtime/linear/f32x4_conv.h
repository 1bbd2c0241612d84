#pragma once

#include "linear/f32x4_panel.h"
#include "linear/tile.h"

/* A convolution, a transposed one, or a dense layer.
 * Weights: a line of zeros; a record for each output channel; then each group's panels. */
typedef struct {
  snug_tiling tiling;
  int32_t groups, group_inputs, group_outputs, panel_width;
  int32_t pixel_step; /* between pixels that use the same taps */
  uint32_t records;   /* offset */
  snug_f32x4_rule rule;
} snug_f32x4_conv_params;

void snug_f32x4_conv(const snug_f32x4_conv_params *p, const snug_call *call);
