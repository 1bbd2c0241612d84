#pragma once

#include "dsp/cpu.h"

/* One pixel of a depthwise convolution. Its older taps lie in a state, and the others in a second input. */
typedef void snug_dsp_history_routine(const int8_t *older, const int8_t *newer, int8_t *output,
                                      const uint8_t *weights);

typedef struct {
  snug_dsp_history_routine *routine;
} snug_dsp_history_filter_params;

void snug_dsp_history_filter(const snug_dsp_history_filter_params *p, const snug_call *call);
