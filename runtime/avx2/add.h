#pragma once

#include "avx2/lanes.h"

/* An add or subtract as one linear form, which the compiler checked on every pair of inputs. */
typedef struct {
  int32_t row_bytes;
  int32_t first, second, offset, shift;
  snug_limits limits;
} snug_avx2_add_params;

void snug_avx2_add(const snug_avx2_add_params *p, const snug_call *call);
