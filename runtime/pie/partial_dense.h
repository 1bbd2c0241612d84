#pragma once

#include "common/call.h"

typedef void snug_pie_dense_row(const int8_t *row, int32_t *sums, const uint8_t *weights, int32_t outputs);

/* Adds rows of a dense layer's input to its int32 sums. Each row has its own weights. */
typedef struct {
  snug_pie_dense_row *add_row;
  int32_t outputs, row_weight_bytes;
} snug_pie_partial_dense_params;

void snug_pie_partial_dense(const snug_pie_partial_dense_params *p, const snug_call *call);
