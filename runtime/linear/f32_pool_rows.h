#pragma once

#include "linear/f32_pooling.h"

/* A pool over a whole image: its rows go, as they come, into one total for each channel. */
typedef struct {
  int32_t height, width, channels;
  snug_pooling kind;
  snug_f32_range range;
} snug_f32_pool_rows_params, snug_f32_pool_totals_params;

void snug_f32_pool_rows(const snug_f32_pool_rows_params *p, const snug_call *call);
void snug_f32_pool_totals(const snug_f32_pool_totals_params *p, const snug_call *call);
