/* A depthwise convolution. Assembly makes a strip of up to eight neighbouring pixels, one channel
 * at a time, so that each input and each weight is loaded once for the whole strip. */
#pragma once

#include "common/window.h"
#include "dsp/cpu.h"

enum { SNUG_DSP_MOST_WINDOW_ROWS = 48 };

/* `rows` has an address for each row of the window, or one of these marks. The strip's first input
 * that is not padding lies `offset` bytes into a row. */
enum { SNUG_DSP_PADDING_ROW = 0, SNUG_DSP_END_OF_ROWS = 1 };
typedef void snug_dsp_strip(const uintptr_t *rows, const uint8_t *weights, int8_t *output, int32_t offset);

/* Neighbouring strips with the same width and the same padding at their sides. */
typedef struct {
  snug_dsp_strip *inner; /* for windows with no row in the padding */
  snug_dsp_strip *outer;
  int32_t count, pixels;
  int32_t offset;
} snug_dsp_strips;

typedef struct {
  snug_window window;
  const snug_dsp_strips *strips; /* across one row, up to an entry whose count is 0 */
  int32_t input_channels, multiplier;
  int32_t weight_bytes; /* for one output of every input channel */
} snug_dsp_depthwise_params;

void snug_dsp_depthwise(const snug_dsp_depthwise_params *params, const snug_call *call);
