#pragma once

#include "linear/f32x4_panel.h"

/* A dense layer whose one input vector arrives in rows. The first function adds rows to the sums, and the
 * second makes the output of them. Weights: a record for each output; then, for the first, the panels. */
typedef struct {
  int32_t rows, row_depth, outputs, panel_width;
  int32_t sum_bytes;
  snug_f32x4_rule rule;
} snug_f32x4_dense_rows_params, snug_f32x4_dense_sums_params;

void snug_f32x4_dense_rows(const snug_f32x4_dense_rows_params *p, const snug_call *call);
void snug_f32x4_dense_sums(const snug_f32x4_dense_sums_params *p, const snug_call *call);
