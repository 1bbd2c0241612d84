#pragma once

#include "common/call.h"

/* A planar float image, as in NCHW, to channels-last int8 or uint8. NaN gives the zero point. */
typedef struct {
  int32_t planes, width;
  int32_t plane_bytes; /* from a row of one plane to that of the next */
  float scale;
  int32_t zero_point, min;
  int32_t ties_to_even; /* or else away from zero */
} snug_quantize_planes_params;

void snug_quantize_planes(const snug_quantize_planes_params *p, const snug_call *call);
