#pragma once

#include "common/fixed_point.h"
#include "common/walk.h"

typedef struct {
  snug_walk rows; /* the row that each output row reads */
  snug_walk runs; /* where each run starts in that row */
  int32_t step;   /* within a run: 1, or 0 to broadcast */
  int32_t zero_point;
  snug_multiplier multiplier;
} snug_binary_input;

/* Two inputs, broadcast against each other. A row is `runs` runs, which `combine` computes. */
typedef struct snug_binary_params {
  void (*combine)(const struct snug_binary_params *p, const int8_t *a, const int8_t *b, int8_t *out);
  int32_t runs, run_length;
  snug_binary_input a, b;
  snug_multiplier multiplier;
  snug_limits limits;
} snug_binary_params;

void snug_binary(const snug_binary_params *p, const snug_call *call);
