#pragma once

#include "common/call.h"

/* float to int8 or uint8, with ties away from zero. NaN gives the zero point. */
typedef struct {
  int32_t row_elements;
  float scale;
  int32_t zero_point, min, max;
} snug_quantize_params;

void snug_quantize(const snug_quantize_params *p, const snug_call *call);
