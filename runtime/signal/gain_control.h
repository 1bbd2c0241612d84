#pragma once

#include "common/call.h"

/* Inputs: uint32 levels, and their noise. Weights, all int16: the gains for a noise of 0 and 1; and then, in
 * four places for each octave, the three terms of a parabola. */
typedef struct {
  int32_t count;
  int32_t shift;
} snug_gain_control_params;

void snug_gain_control(const snug_gain_control_params *p, const snug_call *call);
