#pragma once

#include "common/call.h"

/* Weights: the window, as int16. */
typedef struct {
  int32_t row_frames, length;
  int32_t shift;
} snug_apply_window_params;

void snug_apply_window(const snug_apply_window_params *p, const snug_call *call);
