#pragma once

#include "common/window.h"
#include "linear/f32_pooling.h"

/* An average counts only the taps inside the image. */
typedef struct {
  snug_window window;
  int32_t channels;
  snug_pooling kind;
  snug_f32_range range;
} snug_f32_pool_params;

void snug_f32_pool(const snug_f32_pool_params *p, const snug_call *call);
