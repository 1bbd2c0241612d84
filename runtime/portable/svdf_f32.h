#pragma once

#include "linear/f32.h"
#include "portable/svdf.h"

/* Weights: [filters, inputs]. */
typedef struct {
  snug_svdf size;
} snug_svdf_push_f32_params;

/* Weights: [filters, memory], then a bias for each unit. */
typedef struct {
  snug_svdf size;
  snug_f32_range range;
} snug_svdf_sum_f32_params;

void snug_svdf_push_f32(const snug_svdf_push_f32_params *p, const snug_call *call);
void snug_svdf_sum_f32(const snug_svdf_sum_f32_params *p, const snug_call *call);
