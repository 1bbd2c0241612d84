#pragma once

#include <math.h>

#include "common/call.h"
#include "common/little_endian.h"

/* NaN stays NaN. */
static inline float snug_clip(float x, float min, float max) {
  x = x < min ? min : x;
  return x > max ? max : x;
}
