#pragma once

#include "common/window.h"
#include "linear/f32.h"

/* An average counts only the taps inside the image, and a maximum ignores NaN. */
typedef struct {
  snug_window window;
  int32_t channels;
  int32_t takes_maximum;
  snug_f32_range range;
} snug_float_pool_params;

void snug_float_pool(const snug_float_pool_params *p, const snug_call *call);
