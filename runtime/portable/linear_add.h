#pragma once

#include "common/fixed_point.h"

/* An add or subtract as one linear form, which the compiler checked on every pair of inputs. */
typedef struct {
  int32_t row_bytes;
  int32_t first, second, offset, shift;
  snug_limits limits;
} snug_linear_add_params;

void snug_linear_add(const snug_linear_add_params *p, const snug_call *call);
