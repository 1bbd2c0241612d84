#pragma once

#include "common/call.h"

/* int8 or uint8 to float. The reference multiplies in double, where the product is exact, so one
 * rounding in float gives the same bits. */
typedef struct {
  int32_t row_elements;
  float scale;
  int32_t zero_point, is_unsigned;
} snug_dequantize_params;

void snug_dequantize(const snug_dequantize_params *p, const snug_call *call);
