/* A transposed convolution as ordinary ones. Output rows a stride apart meet the same rows of the filter,
 * so each such phase is one convolution. Each of its pixels is a stride's worth of the output's. */
#pragma once

#include "common/stage.h"

enum { SNUG_MOST_PHASES = 16 };

typedef struct {
  snug_stage phases[SNUG_MOST_PHASES];
  int32_t stride, height, row_bytes;
  /* If a phase makes more than a row, it does so at the start of scratch. This is that much, or else 0. */
  int32_t staging_bytes;
} snug_phases_params;

void snug_phases(const snug_phases_params *p, const snug_call *call);
