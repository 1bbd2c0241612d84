#pragma once

#include "common/window.h"
#include "linear/f32.h"
#include "zdnn/stick.h"

/* Weights: the filters as HWCK, of which 2D is the 1x1 case, and a bias as 1D. */
typedef struct {
  snug_window window;
  int32_t inputs, outputs;
  snug_f32_range range;
  size_t bias; /* its offset */
} snug_zdnn_conv_params;

void snug_zdnn_conv(const snug_zdnn_conv_params *p, const snug_call *call);
