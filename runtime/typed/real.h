#pragma once

#include <math.h>

#include "common/call.h"

#ifdef __GNUC__
/* These stay instructions, even under -fno-builtin or -ffreestanding. */
#define fabsf __builtin_fabsf
#define sqrtf __builtin_sqrtf
#endif

/* NaN stays NaN. */
static inline float snug_clip(float x, float min, float max) {
  x = x < min ? min : x;
  return x > max ? max : x;
}
