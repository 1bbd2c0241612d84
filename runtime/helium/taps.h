#pragma once

#include "helium/routine.h"
#include "helium/walk.h"

/* A convolution, depthwise or not, that reads its input in place through a pointer for each tap.
 * Taps outside the image point at a run of zero points that follows the weights. */
typedef struct {
  snug_routine *routine;
  snug_slices slices;
  snug_walk walk;
  int32_t padding_offset; /* of that run, in the weights */
  int32_t padded_pixels;  /* the longest stretch that it serves */
  int32_t uses_scratch;   /* for the pointers, which are otherwise on the stack */
} snug_helium_taps_params;

void snug_helium_taps(const snug_helium_taps_params *p, const snug_call *call);
