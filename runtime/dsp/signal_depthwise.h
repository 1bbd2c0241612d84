/* A depthwise convolution along a signal, which has one pixel to a row. Assembly makes a strip of
 * up to eight rows, one channel at a time, from a table of the input rows that they read. */
#pragma once

#include "common/window.h"
#include "dsp/cpu.h"

enum { SNUG_DSP_MOST_SIGNAL_ROWS = 64 };

typedef void snug_dsp_signal_strip(const int8_t *const *rows, const uint8_t *weights, int8_t *output);

typedef struct {
  snug_dsp_signal_strip *make;
  int32_t rows;
} snug_dsp_signal_strips;

typedef struct {
  snug_axis axis;
  snug_dsp_signal_strips strips[4]; /* from the longest down to one row */
  int32_t fresh_taps;               /* of each output: those that the one before did not read */
  int32_t output_channels, multiplier;
  int32_t weight_bytes; /* for one output of every input channel; a row of zero points follows them all */
} snug_dsp_signal_depthwise_params;

void snug_dsp_signal_depthwise(const snug_dsp_signal_depthwise_params *params, const snug_call *call);
