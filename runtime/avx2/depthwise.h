/* A depthwise convolution of any size. A table points to the input pixel of each tap, or to a pixel of
 * padding. Neighbouring outputs that read no padding share one table. */
#pragma once

#include "avx2/lanes.h"
#include "common/window.h"

/* The table lies on the stack if it has at most this many taps, and in scratch otherwise. */
enum { SNUG_STACK_TAPS = 64 };

/* Weights: a pixel of the input's zero point. Then for each block of channels: a record, whose biases allow
 * for that zero point; the input of each channel, as 16 bytes counted from the block's first input; and int16
 * [taps / 2, 16 lanes, 2]. */
typedef struct {
  snug_window window;
  int32_t in_channels, out_channels;
  int32_t taps;          /* rounded up to even */
  int32_t padding_bytes; /* where the first block starts */
  snug_limits limits;
} snug_avx2_depthwise_params;

void snug_avx2_depthwise(const snug_avx2_depthwise_params *p, const snug_call *call);
