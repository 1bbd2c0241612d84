#pragma once

#include "common/fixed_point.h"
#include "common/window.h"
#include "portable/average.h"

/* An average counts only the taps inside the image. */
typedef struct {
  snug_window window;
  int32_t channels;
  int32_t takes_maximum;
  snug_limits limits;
} snug_pool_params;

void snug_pool(const snug_pool_params *p, const snug_call *call);
